// All of a report above its list of tasks.

import { html, percent, whole } from "../charts/dom.js";
import type { Report } from "./data.js";
import { costOf, count, halves, money, qualityOf, short } from "./figures.js";
import { timelinePanel } from "./history.js";
import { note, type Panel, select, setOptions } from "./parts.js";
import { trailsPanel } from "./trails.js";
import { frontierPanel, learningPanel, winnersPanel } from "./worth.js";

const PLACES = {
  frontier: "Cost and quality",
  winners: "Winners",
  timeline: "Timeline",
  trails: "Trails",
  tasks: "Tasks",
};

export function masthead(kind: string, ...parts: Node[]): HTMLElement {
  const src = document.querySelector("link[rel=icon]")?.getAttribute("href") ?? "";
  const icon = html("img", { src, alt: "", width: 22, height: 22 });
  return html(
    "header",
    { class: "masthead" },
    html("p", { class: "brand" }, icon, "Holobiont", html("span", {}, kind)),
    ...parts,
  );
}

export function lede({ total, types, swarms, policy }: Report): string {
  const some = (names: string[], noun: string): string =>
    names.at(-1) === "(others)" ? `over ${count(names.length - 1, noun)}` : count(names.length, noun);
  const rule = policy === "paper" ? " under the paper’s rule" : "";
  return `${count(total[0], "task")} of ${some(
    types.map(({ name }) => name),
    "type",
  )}, routed to ${some(swarms, "swarm")}${rule}.`;
}

function headline(report: Report): HTMLElement[] {
  const { total, failed, calls, tokens, priced } = report;
  const [format, [early, late]] = [money(priced), halves(report)];
  const trend = (of: typeof costOf, write: typeof percent, enough: number): string => {
    const [before, after] = [of(early), of(late)];
    return before === null || after === null || enough < 5
      ? ""
      : `1st half ${write(before)}, 2nd ${write(after)}`;
  };
  const [quality, unscored] = [qualityOf(total), total[0] - total[1]];
  const troubles = [failed > 0 && `${whole(failed)} failed`, unscored > 0 && `${whole(unscored)} not scored`];
  const figures: [string, string, string][] = [
    ["Tasks", whole(total[0]), troubles.filter(Boolean).join(", ") || "all scored"],
    [
      "Quality",
      quality === null ? "–" : percent(quality),
      trend(qualityOf, percent, Math.min(early[1], late[1])),
    ],
    ["Cost per task", format(costOf(total) ?? 0), trend(costOf, format, early[0])],
    [
      priced === false ? "Cost, in weighted tokens" : "Cost",
      format(total[4]),
      `${count(calls, "call")}, ${short(tokens)} tokens`,
    ],
  ];
  return figures.map(([name, figure, small]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, html("b", {}, figure), html("small", {}, small))),
  );
}

export function overview(whenEmpty: string): Panel<[Report]> {
  let redraw = (): void => {};
  const types = select("Type shown in the charts", () => redraw());
  const panels = [frontierPanel(), learningPanel(), winnersPanel(), timelinePanel(), trailsPanel()];
  const links = Object.entries(PLACES).map(([id, name]) => html("a", { href: `#${id}` }, name));
  const [figures, empty] = [html("dl", { class: "figures" }), note(whenEmpty)];
  const bar = html("div", { class: "toolbar" }, html("nav", { "aria-label": "Sections" }, ...links), types);
  const body = html("div", { class: "panels" }, figures, bar, ...panels.map(({ element }) => element));
  const draw = (report: Report): void => {
    [empty.hidden, body.hidden] = [report.total[0] > 0, report.total[0] === 0];
    if (body.hidden) return;
    const charted = report.types.slice(0, report.charted);
    setOptions(types, [
      ["", "All types"],
      ...charted.map(({ name }, at): [string, string] => [String(at), name]),
    ]);
    figures.replaceChildren(...headline(report));
    redraw = () => {
      for (const panel of panels) panel.draw(report, types.value === "" ? null : Number(types.value));
    };
    redraw();
  };
  body.hidden = true;
  return { element: html("div", {}, empty, body), draw };
}
