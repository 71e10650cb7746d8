// A heat map as a real table, so that it reads without its colours.

import { breakable, html, percent, withShare } from "./dom.js";

export interface Cell {
  /** From 0 to 1, or `null` where nothing is known. */
  value: number | null;
  /** Small print beside the value. */
  note?: string;
  /** The part of its row's traffic that went here, drawn as a bar. The largest in a row is outlined. */
  traffic?: number;
  /** Whether it is outlined, where the traffic should not decide. */
  leads?: boolean;
  /** Whether too little is behind the value to colour it fully. */
  isThin?: boolean;
}

export interface HeatMap {
  label: string;
  columns: string[];
  rows: { name: string; cells: Cell[] }[];
}

export function heatMap({ label, columns, rows }: HeatMap): HTMLElement {
  const head = html(
    "tr",
    {},
    html("td"),
    ...columns.map((name) => html("th", { scope: "col" }, ...breakable(name))),
  );
  const body = rows.map(({ name, cells }) => {
    const most = Math.max(...cells.map(({ traffic = 0 }) => traffic));
    const leader = most > 0 ? cells.find(({ traffic }) => traffic === most) : undefined;
    const drawn = cells.map((cell) => draw(cell, cell.leads ?? cell === leader));
    return html("tr", {}, html("th", { scope: "row" }, ...breakable(name)), ...drawn);
  });
  const parts = [html("thead", {}, head), html("tbody", {}, ...body)];
  return html("table", { class: "heat", "aria-label": label }, ...parts);
}

function draw({ value, note, traffic, isThin }: Cell, leads: boolean): HTMLElement {
  if (value === null && !traffic)
    return html("td", { class: "unknown" }, html("small", {}, note ?? "unknown"));
  const cell = html(
    "td",
    { class: leads ? "known leads" : "known" },
    html("b", {}, value === null ? "–" : percent(value)),
  );
  cell.classList.toggle("thin", isThin === true);
  if (note) cell.append(" ", html("small", {}, note));
  if (traffic !== undefined) {
    const bar = html("span", { class: "traffic", role: "img", "aria-label": `${percent(traffic)} of tasks` });
    cell.append(withShare(bar, traffic));
  }
  return withShare(cell, value ?? 0);
}
