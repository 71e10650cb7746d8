// The page of `holobiont serve`: the report, kept up to date, and a chat.

import { html, whole } from "../charts/dom.js";
import type { Detail, Report, Row } from "../report/data.js";
import { detailDialog } from "../report/detail.js";
import { lede, masthead, overview } from "../report/overview.js";
import { messageOf, section } from "../report/parts.js";
import { tasksPanel } from "../report/tasks.js";
import { chatPanel } from "./chat.js";
import { Refused, Server } from "./server.js";

const PAUSE_MS = 2000;

interface Status {
  running: number;
  queued: number;
  phase: string;
  queen: string | null;
  models: { name: string; window: number; in_flight: number; cooling_ms: number; down: unknown }[];
}

function vitals({ running, queued, phase, queen, models }: Status): HTMLElement[] {
  const tag = (text: string, isTrouble = false) =>
    html("bdi", { class: isTrouble ? "tag poor" : "tag" }, text);
  return [
    tag(`${whole(running)} running, ${whole(queued)} waiting`),
    tag(phase),
    tag(
      queen === null ? "interregnum" : queen === "queen" ? "first queen" : `queen: ${queen}`,
      queen === null,
    ),
    ...models.map(({ name, window, in_flight, cooling_ms, down }) => {
      const trouble = down ? "down" : cooling_ms > 0 ? "cooling down" : "";
      return tag(`${name}: ${trouble || `${in_flight} of ${window} calls`}`, trouble !== "");
    }),
  ];
}

function oneLineForm(
  attributes: Record<string, string>,
  action: string,
  submit: (value: string) => void,
): HTMLElement {
  const input = html("input", {
    required: "",
    autocomplete: "off",
    spellcheck: "false",
    ...attributes,
  }) as HTMLInputElement;
  const form = html("form", { class: "filters" }, input, html("button", { class: "primary" }, action));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(input.value.trim());
    input.value = "";
  });
  return form;
}

let [report, shown, timer]: [Report?, string?, number?] = [];
let listed: Row[] = [];
/** Why the report was refused, if it was. A key that may not see it may still chat. */
let refused: Refused | undefined;
const [server, open] = [new Server(), detailDialog()];
const explain = (id: string): void => {
  const withFeedback = (detail: Detail): Detail => {
    const [, , , quality = detail.quality] = listed.find(([own]) => id.endsWith(own)) ?? [];
    const isRated = quality !== null && Math.abs(quality - (detail.quality ?? -1)) > 0.001;
    return isRated ? { ...detail, quality, scored_by: "feedback" } : detail;
  };
  const detail = server
    .send(`v1/decisions/${encodeURIComponent(id)}`)
    .then((response) => response.json())
    .then(withFeedback);
  open(id, detail, report);
};

const charts = overview("No request has been answered yet. Send one, or try the chat.");
const hint = "The latest requests. Their prompts and replies are not kept.";
const [tasks, chat] = [tasksPanel(hint, "Latest first", explain), chatPanel(server, explain)];
const byId = oneLineForm({ "aria-label": "Response id", placeholder: "A response’s id" }, "Explain", explain);
const lookUp = section(
  "why",
  "Why did this request go there?",
  "Give the id of a response, as its client received it.",
  byId,
);
const watching = html("div", {}, charts.element, lookUp, tasks.element);

const refusal = html("span");
const keyForm = oneLineForm(
  { type: "password", "aria-label": "Key", pattern: "\\s*[!-~]+\\s*" },
  "Use this key",
  (key) => {
    server.key = key;
    begin();
  },
);
const gate = section("gate", "This server needs a key", refusal, keyForm);
const [summary, state] = [html("p", { class: "lede" }), html("p", { class: "facts" })];
const alarm = html("p", { class: "error", role: "alert" });
const tabs = [html("a", { href: "#" }, "Dashboard"), html("a", { href: "#chat" }, "Chat")] as const;
document.title = "Holobiont: dashboard";
document.body.prepend(
  masthead(
    "live",
    html("nav", { class: "tabs", "aria-label": "Pages" }, ...tabs),
    html("h1", {}, "The colony at work"),
    summary,
    state,
  ),
  html("main", {}, alarm, gate, watching, chat.element),
);

function showPage(): void {
  const isChat = location.hash === "#chat";
  gate.hidden = !refused || (isChat && refused.isKeyKnown);
  [watching.hidden, chat.element.hidden] = [isChat || !report, !isChat || !gate.hidden];
  [tabs[0].ariaCurrent, tabs[1].ariaCurrent] = isChat ? [null, "page"] : ["page", null];
}

async function refresh(): Promise<void> {
  try {
    const response = await server.send("dashboard/report", undefined, AbortSignal.timeout(10_000));
    const [latest, rows, status]: [Report, Row[], Status] = await response.json();
    [report, listed, refused, alarm.textContent] = [latest, rows, undefined, ""];
    state.replaceChildren(...vitals(status));
    // Drawing again would take away a tooltip or a selection.
    const now = JSON.stringify([latest, rows]);
    if (now !== shown) {
      shown = now;
      summary.textContent = latest.total[0] > 0 ? `Since this process started: ${lede(latest)}` : "";
      charts.draw(latest);
      tasks.draw(latest, rows);
      tasks.element.hidden = rows.length === 0;
    }
  } catch (error) {
    if (error instanceof Refused) {
      [report, refused, alarm.textContent, summary.textContent, shown] = [
        undefined,
        error,
        "",
        "",
        undefined,
      ];
      state.replaceChildren();
      refusal.textContent = `${server.key ? `The server said: ${error.message}. ` : ""}The key stays in this tab, until you close or reload it.`;
      return showPage();
    }
    alarm.textContent = `The server cannot be reached, so this may be out of date: ${messageOf(error)}`;
  }
  showPage();
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || refresh(), PAUSE_MS);
}

function begin(): void {
  refresh();
  // Without the list, the colony itself can still be asked.
  chat.listModels().catch(() => {});
}

addEventListener("hashchange", showPage);
document.addEventListener("visibilitychange", () => document.hidden || refused || refresh());
showPage();
begin();
