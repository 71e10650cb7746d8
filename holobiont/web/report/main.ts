// The page of `holobiont viz`. It starts while the rest of a large file is still loading.

import { html } from "../charts/dom.js";
import type { Detail, Report, Row } from "./data.js";
import { detailDialog } from "./detail.js";
import { lede, masthead, overview } from "./overview.js";
import { messageOf } from "./parts.js";
import { tasksPanel } from "./tasks.js";

const LINK = "#task=";
const loaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

async function unpack<T>(id: string): Promise<T> {
  const packed = document.getElementById(id)?.textContent;
  if (!packed) throw new Error("the file is cut short");
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

async function start(): Promise<void> {
  const [title, report] = await unpack<[string, Report]>("report");
  document.title = `${title}: Holobiont`;
  const charts = overview("No task of this run has ended yet.");
  const hint = "Open a task for its calls, and for the reason why it went where it did.";
  const tasks = tasksPanel(hint, "Earliest first", (id) => {
    location.hash = LINK + encodeURIComponent(id);
  });
  document.body.prepend(
    masthead("report", html("h1", {}, title), html("p", { class: "lede" }, lede(report))),
    html("main", {}, charts.element, tasks.element),
  );
  charts.draw(report);

  await loaded;
  const rows = await unpack<[row: Row, block: number, slot: number][]>("rows");
  const find = async (id: string): Promise<Detail> => {
    const [, block, slot] = rows.find(([[own]]) => own === id) ?? [];
    if (slot === undefined) throw new Error("the run has none with this id");
    return (await unpack<Detail[]>(`block-${block}`))[slot] as Detail;
  };
  const open = detailDialog(() => location.hash.startsWith(LINK) && history.replaceState(null, "", "#tasks"));
  const follow = (): void => {
    const id = new URLSearchParams(location.hash.slice(1)).get("task");
    if (id === null) document.querySelector("dialog")?.close();
    else open(id, find(id), report);
  };
  addEventListener("hashchange", follow);
  tasks.draw(
    report,
    rows.map(([row]) => row),
  );
  follow();
}

start().catch((error) => {
  document.body.prepend(
    html("p", { class: "error", role: "alert" }, `Cannot show this report: ${messageOf(error)}`),
  );
});
