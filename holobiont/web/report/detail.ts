// One task in a dialog: what was asked, why it went where it did, and its calls.

import { breakable, html, percent, whole } from "../charts/dom.js";
import type { Call, Detail, Report, ToolCall } from "./data.js";
import { count, duration, money, swarmName, words } from "./figures.js";
import { grounding } from "./knowledge.js";
import { button, keyed, messageOf, note, row, table } from "./parts.js";
import { verdict } from "./tasks.js";

const SCORERS: Record<string, string> = {
  check: "by the check",
  expected: "against the expected answer",
  judges: "by the judges",
  schema: "by the schema",
  agreement: "by agreement with the baseline",
  feedback: "by feedback",
};

/** A browser takes seconds to lay out a text much longer than this. */
const AT_ONCE = 20_000;

function quote(text: string): HTMLElement {
  const element = html("div", { class: "quote", tabindex: 0 }, text.slice(0, AT_ONCE));
  if (text.length > AT_ONCE) {
    element.append(button(`Show all ${whole(text.length)} characters`, () => element.replaceChildren(text)));
  }
  return element;
}

const labelled = (label: string, text: string): HTMLElement =>
  html("div", {}, html("h4", {}, label), quote(text));
const asked = (calls: ToolCall[] = []): HTMLElement[] =>
  calls.map((call) => labelled(`asks for ${call.name}`, call.arguments));

/** Calls in one role worked side by side. But a retry, a tool's next round and a cascade's next rung come after. */
function stagesOf(log: Call[]): Call[][] {
  const stages: Call[][] = [];
  const part = ({ role, shadow, failure }: Call): string => JSON.stringify([role, shadow, failure === null]);
  for (const call of log.toSorted((a, b) => Number(a.shadow) - Number(b.shadow))) {
    const isBeside = (other: Call): boolean =>
      part(other) === part(call) && other.role !== "rung" && !other.said?.tool_calls?.length;
    const stage = stages.at(-1);
    if (stage?.every(isBeside)) stage.push(call);
    else stages.push([call]);
  }
  return stages;
}

function callCard(call: Call, format: (cost: number) => string): HTMLElement {
  const { said, failure } = call;
  const flags = [
    failure && `failed: ${words(failure)}`,
    call.shadow && "shadow run",
    call.stand_in && "stand-in",
    call.shared && "shared with another task",
    call.estimated && "estimated",
    said?.stop === "length" && "cut short",
    said?.stop === "refusal" && "refused",
  ].flatMap((flag) => (flag ? [html("span", { class: "tag" }, flag)] : []));
  const figures = `${whole(call.input_tokens)} in, ${whole(call.output_tokens)} out · cost ${format(call.cost)} · ${duration(call.latency_ms)}`;
  const look = failure ? "failed" : call.role === "judge" || call.shadow ? "aside" : "";
  const card = html(
    "article",
    { class: `call ${look}` },
    html("header", {}, html("b", {}, call.role), html("bdi", {}, ...breakable(call.model)), ...flags),
    html("p", { class: "hint" }, figures),
  );
  if (!said) return card;
  const prompt = [
    ...(said.system ? [labelled("system", said.system)] : []),
    ...said.messages.flatMap(({ role, content, tool_calls }) => [
      labelled(role, content),
      ...asked(tool_calls),
    ]),
  ];
  const reply = quote(said.reply ?? said.failure ?? "");
  reply.classList.add("reply");
  card.append(
    html("details", {}, html("summary", {}, "Prompt"), ...prompt),
    reply,
    ...asked(said.tool_calls),
  );
  return card;
}

function candidates({ why, swarm }: Detail, report: Report | undefined): HTMLElement {
  const [format, isPaper] = [money(report?.priced ?? null), report?.policy === "paper"];
  const rows = why.candidates.map(({ arm, quality, uncertainty, cost, trials }) => {
    const name = keyed(arm, report?.swarms.indexOf(arm) ?? -1);
    if (arm === swarm) name.append(html("span", { class: "tag" }, "chosen"));
    const cells = isPaper
      ? [quality.toFixed(3)]
      : [`${percent(quality)} ± ${Math.round(100 * uncertainty)}`, format(cost), whole(trials)];
    return row(name, cells, arm === swarm ? "whole" : "");
  });
  return table(
    "swarms",
    isPaper ? ["Candidate", "Trail"] : ["Candidate", "Expected", "Cost", "Outcomes"],
    rows,
  );
}

function describe(task: Detail, report: Report | undefined): HTMLElement[] {
  const format = money(report?.priced ?? null);
  const facts = [
    `${task.type}${task.typed_by ? ` (named by the ${task.typed_by})` : ""}`,
    swarmName(task.swarm),
    `cost ${format(task.cost)}`,
    count(
      task.call_log.reduce((sum, call) => sum + call.input_tokens + call.output_tokens, 0),
      "token",
    ),
    duration(task.latency_ms),
    ...(task.traits ?? []).map((name) => `trait: ${words(name)}`),
  ];
  const parts = [html("p", { class: "facts" }, ...facts.map((fact) => html("bdi", { class: "tag" }, fact)))];
  const texts = [
    ["Task", task.text] as const,
    ["Answer", task.answer] as const,
    ["Expected", task.expected] as const,
  ];
  parts.push(
    html(
      "div",
      { class: "texts" },
      ...texts.flatMap(([label, text]) => (typeof text === "string" ? [labelled(label, text)] : [])),
    ),
  );
  const scores = (task.judges ?? [])
    .map((score) => (score === null ? "no verdict" : percent(score)))
    .join(", ");
  const scorer = ` ${SCORERS[task.scored_by ?? ""] ?? ""}${scores && ` (${scores})`}`;
  parts.push(
    task.quality === null
      ? html("p", {}, "Not scored.")
      : html("p", {}, "Scored ", verdict(task.quality, false), `${scorer}.`),
  );
  if (task.stopped)
    parts.push(
      html(
        "p",
        { class: "error" },
        `Stopped: ${typeof task.stopped === "string" ? words(task.stopped) : task.stopped.message || words(task.stopped.code)}`,
      ),
    );
  if (task.why.chosen) {
    const odds = task.why.probability < 1 ? ` It had a chance of ${percent(task.why.probability)}.` : "";
    parts.push(html("h3", {}, "Why it went there"), html("p", { class: "reason" }, task.explanation + odds));
    if (task.why.candidates.length > 0) parts.push(candidates(task, report));
  }
  if (task.knowledge) parts.push(...grounding(task.knowledge, task.why.chosen === "on_miss"));
  const stages = stagesOf(task.call_log).map((calls) =>
    html("li", {}, ...calls.map((call) => callCard(call, format))),
  );
  parts.push(
    html("h3", {}, "Calls"),
    stages.length > 0 ? html("ol", { class: "graph" }, ...stages) : note("No model was called."),
  );
  return parts;
}

export type Opener = (id: string, detail: Promise<Detail>, report: Report | undefined) => Promise<void>;

/** Adds the dialog to the page, and gives the function that opens it. */
export function detailDialog(onClose = (): void => {}): Opener {
  const [title, body] = [html("h2", { id: "detail-title" }), html("div", { class: "body" })];
  const dialog = html("dialog", { "aria-labelledby": "detail-title" }) as HTMLDialogElement;
  dialog.append(
    html(
      "header",
      {},
      title,
      button("Close", () => dialog.close()),
    ),
    body,
  );
  dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => dialog.open || onClose());
  document.body.append(dialog);
  let latest: Promise<Detail> | undefined;
  return async (id, detail, report) => {
    latest = detail;
    title.replaceChildren(html("bdi", {}, id));
    body.replaceChildren(note("Loading…"));
    if (!dialog.open) dialog.showModal();
    const parts = await detail
      .then((task) => describe(task, report))
      .catch((error) => [html("p", { class: "error" }, `Cannot show this task: ${messageOf(error)}`)]);
    if (latest === detail) body.replaceChildren(...parts);
  };
}
