// The list of tasks. Only one page of it is ever in the document.

import { html, percent, whole } from "../charts/dom.js";
import type { Report, Row } from "./data.js";
import { count, money, swarmName } from "./figures.js";
import { button, keyed, note, type Panel, row, section, select, setOptions, table } from "./parts.js";

const PAGE = 15;

const RESULTS: Record<string, (row: Row) => boolean> = {
  "Any result": () => true,
  "Quality of 50% or more": ([, , , quality]) => quality !== null && quality >= 0.5,
  "Quality under 50%": ([, , , quality]) => quality !== null && quality < 0.5,
  "Not scored": ([, , , quality]) => quality === null,
  Failed: ([, , , , , , failed]) => failed,
};

const ORDERS: Record<string, (rows: Row[]) => Row[]> = {
  "Earliest first": (rows) => rows,
  "Latest first": (rows) => rows.reverse(),
  "Dearest first": (rows) => rows.sort((a, b) => b[4] - a[4]),
};

export function verdict(quality: number | null, failed: boolean): HTMLElement {
  const [look, text] = failed
    ? ["poor", "failed"]
    : quality === null
      ? ["", "–"]
      : [quality < 0.5 ? "poor" : "good", percent(quality)];
  return html("span", { class: `score ${look}` }, text);
}

export function tasksPanel(hint: string, order: string, open: (id: string) => void): Panel<[Report, Row[]]> {
  let [page, found, redraw]: [number, Row[], () => void] = [0, [], () => {}];
  let drawPage = (): void => {};
  const restart = (): void => {
    page = 0;
    redraw();
  };
  const turn = (by: number) => (): void => {
    page += by;
    drawPage();
  };
  const search = html("input", {
    type: "search",
    "aria-label": "Search tasks",
    placeholder: "Search",
  }) as HTMLInputElement;
  search.addEventListener("input", restart);
  const [types, swarms] = [select("Type of task", restart), select("Swarm", restart)];
  const [results, orders] = [select("Result", restart), select("Order", restart)];
  const plain = (names: string[]) => names.map((name): [string, string] => [name, name]);
  setOptions(results, plain(Object.keys(RESULTS)));
  setOptions(orders, plain(Object.keys(ORDERS)));
  orders.value = order;
  const [previous, next] = [button("Previous", turn(-1)), button("Next", turn(1))];
  const [body, position] = [html("div", {}, note("Loading…")), html("span", { role: "status" })];

  const draw = (report: Report, rows: Row[]): void => {
    const format = money(report.priced);
    // A name can be anything, so the option for all of them is the one with no prefix.
    for (const [element, all, field] of [
      [types, "All types", 1] as const,
      [swarms, "All swarms", 2] as const,
    ]) {
      const names = [...new Set(rows.map((row) => row[field]))].sort().slice(0, 1000);
      setOptions(element, [
        ["", all],
        ...names.map((name): [string, string] => [`=${name}`, swarmName(name)]),
      ]);
    }
    const line = ([id, type, swarm, quality, cost, calls, failed, snippet]: Row): HTMLElement => {
      const name = button(html("bdi", {}, id), () => open(id), { class: "link", "data-id": id });
      const head = html("div", { class: "task" }, name, html("bdi", {}, snippet));
      const who = keyed(swarmName(swarm), report.swarms.indexOf(swarm));
      const element = row(head, [
        html("bdi", {}, type),
        who,
        whole(calls),
        format(cost),
        verdict(quality, failed),
      ]);
      element.addEventListener("click", ({ target }) => name.contains(target as Node) || name.click());
      return element;
    };
    drawPage = () => {
      const last = Math.max(Math.ceil(found.length / PAGE) - 1, 0);
      page = Math.min(Math.max(page, 0), last);
      const [shown, focused] = [
        found.slice(page * PAGE, (page + 1) * PAGE),
        document.activeElement?.getAttribute("data-id"),
      ];
      const columns = ["Task", "Type", "Swarm", "Calls", "Cost", "Quality"];
      body.replaceChildren(
        shown.length > 0 ? table("tasks", columns, shown.map(line)) : note("No task matches."),
      );
      body.style.setProperty("--longest", String(Math.max(0, ...shown.map(([id]) => id.length))));
      for (const link of body.querySelectorAll("button"))
        if (link.dataset.id === focused) link.focus({ preventScroll: true });
      const text = `${whole(page * PAGE + 1)} to ${whole(page * PAGE + shown.length)} of ${count(found.length, "task")}`;
      if (position.textContent !== text) position.textContent = shown.length > 0 ? text : "";
      previous.ariaDisabled = String(page === 0);
      next.ariaDisabled = String(page === last);
    };
    redraw = () => {
      const [sought, type, swarm] = [search.value.trim().toLowerCase(), types.value, swarms.value];
      const hasResult = RESULTS[results.value];
      const matches = (row: Row): boolean | undefined =>
        (!type || type === `=${row[1]}`) &&
        (!swarm || swarm === `=${row[2]}`) &&
        hasResult?.(row) &&
        (!sought || row[0].toLowerCase().includes(sought) || row[7].toLowerCase().includes(sought));
      found = ORDERS[orders.value]?.(rows.filter(matches)) ?? [];
      drawPage();
    };
    redraw();
  };
  const filters = html("div", { class: "filters" }, search, types, swarms, results, orders);
  const pager = html("div", { class: "pager" }, position, previous, next);
  return { element: section("tasks", "Tasks", hint, filters, body, pager), draw };
}
