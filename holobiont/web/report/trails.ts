// τ over time, for one row of each of the three scales.

import { HUES, html } from "../charts/dom.js";
import { lineChart } from "../charts/lines.js";
import type { Report } from "./data.js";
import type { Choice } from "./figures.js";
import { keyed, note, type Panel, section, select, setOptions } from "./parts.js";

const SCALES = [
  { scale: "meta", title: "Meta: type → species", label: "Type of the meta scale" },
  { scale: "app", title: "App: similar tasks → swarm", label: "Neighbourhood of the app scale" },
  { scale: "agent", title: "Agent: role → model", label: "Role of the agent scale" },
] as const;

const MEANING = {
  adaptive: "Here a trail is the quality expected of an option that was tried; the choice weighs cost too.",
  paper: "Under the paper’s rule a winner deposits on its trail, and all trails evaporate.",
};

const tau = (value: number): string => value.toFixed(2);

/** A swarm's own colour, or that of a species' busiest swarm, unless a line has it already. */
function huesOf(names: string[], swarms: string[]): number[] {
  const free = new Set(Array(HUES).keys());
  const isOf = (swarm: string, name: string): boolean => swarm === name || swarm.startsWith(`${name}:`);
  const own = names.map((name) => swarms.findIndex((swarm) => isOf(swarm, name)));
  const kept = own.map((hue) => (free.delete(hue) ? hue : undefined));
  const spare = [...free].sort((a, b) => Number(a < swarms.length) - Number(b < swarms.length));
  return kept.map((hue) => hue ?? spare.shift() ?? HUES);
}

function scalePanel({ scale, title, label }: (typeof SCALES)[number]): Panel<[Report, string | undefined]> {
  let [redraw, followed]: [() => void, string?] = [() => {}];
  const [rows, body] = [select(label, () => redraw()), html("div")];
  const draw = (report: Report, type: string | undefined): void => {
    redraw = () => draw(report, type);
    const all = new Map(Object.entries(report.trails[scale]));
    const name = (row: string): string =>
      scale === "app" && /^\d+$/.test(row) ? `neighbourhood ${row}` : row;
    // A row with one option has no contest to show.
    const options = (row: string): number => Math.min(Object.keys(all.get(row) ?? {}).length, 2);
    const names = [...all.keys()].sort((a, b) => options(b) - options(a));
    setOptions(
      rows,
      names.map((row) => [row, name(row)]),
    );
    if (scale === "meta" && type !== followed && type !== undefined && all.has(type)) rows.value = type;
    [followed, rows.hidden] = [type, all.size === 0];
    const lines = Object.entries(all.get(rows.value) ?? {})
      .map(([name, values]) => ({ name, values, last: values.findLast((value) => value !== null) ?? 0 }))
      .sort((a, b) => b.last - a.last)
      .slice(0, HUES);
    if (lines.length === 0) {
      body.replaceChildren(note("No trail on this scale."));
      return;
    }
    const hues = huesOf(
      lines.map(({ name }) => name),
      report.swarms,
    );
    const chart = lineChart({
      title: "",
      description: `${title}, over time. The list below has the latest figures.`,
      series: lines.map(({ name, values }, at) => ({ name, values, hue: hues[at] })),
      steps: report.trails.at,
      from: 0,
      to: report.total[0],
      unit: "task",
      top: lines.every(({ values }) => values.every((value) => (value ?? 0) <= 1)) ? 1 : undefined,
      format: tau,
    });
    const legend = lines.map(({ name, last }, at) =>
      html("li", {}, keyed(name, hues[at] ?? HUES), html("b", {}, tau(last))),
    );
    body.replaceChildren(chart, html("ul", { class: "ranks" }, ...legend));
  };
  return { element: html("div", { id: `trails-${scale}` }, html("h3", {}, title), rows, body), draw };
}

export function trailsPanel(): Panel<[Report, Choice]> {
  const [hint, scales] = [html("span"), SCALES.map(scalePanel)];
  const body = html("div", { class: "scales" }, ...scales.map(({ element }) => element));
  const draw = (report: Report, choice: Choice): void => {
    hint.textContent = `The pheromone τ at each of the three scales. ${report.policy ? MEANING[report.policy] : ""}`;
    for (const scale of scales) scale.draw(report, choice === null ? undefined : report.types[choice]?.name);
  };
  return { element: section("trails", "Trails", hint, body), draw };
}
