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

const LINES = 6;
/** These have a trail under the paper's rule too, but do not compete. */
const NOT_THE_PAPERS = ["solo", "vote", "cascade"];

/** The number of a swarm, or of a species' busiest one: the lower, the more tasks it had. */
function rankOf(name: string, swarms: string[]): number {
  const speciesOf = (swarm: string): string | undefined =>
    swarm.includes(":") ? swarm.split(":")[0] : swarm === "cascade" ? swarm : "solo";
  const rank = swarms.findIndex((swarm) => swarm === name || speciesOf(swarm) === name);
  return rank < 0 ? swarms.length : rank;
}

/** Each line has the colour of its swarm or, if that has none, one that is free. */
function huesOf(ranks: number[]): number[] {
  const free = new Set(Array(HUES).keys());
  const own = ranks.map((rank) => (free.delete(rank) ? rank : undefined));
  const spare = [...free];
  return own.map((hue) => hue ?? spare.pop() ?? HUES);
}

function scalePanel({ scale, title, label }: (typeof SCALES)[number]): Panel<[Report, string | undefined]> {
  let [redraw, followed]: [() => void, string?] = [() => {}];
  const [rows, body] = [select(label, () => redraw()), html("div")];
  const draw = (report: Report, type: string | undefined): void => {
    redraw = () => draw(report, type);
    const all = new Map(Object.entries(report.trails[scale]));
    const name = (row: string): string =>
      scale === "app" && /^\d+$/.test(row) ? `neighbourhood ${row}` : row;
    // The row with the most options has the most of a contest to show.
    const options = (row: string): number => Object.keys(all.get(row) ?? {}).length;
    const names = [...all.keys()].sort((a, b) => (scale === "agent" ? options(b) - options(a) : 0));
    setOptions(
      rows,
      names.map((row) => [row, name(row)]),
    );
    if (scale === "meta" && type !== followed && type !== undefined && all.has(type)) rows.value = type;
    [followed, rows.hidden] = [type, all.size === 0];
    const lines = Object.entries(all.get(rows.value) ?? {})
      .map(([name, values]) => ({
        name,
        values,
        rank: rankOf(name, report.swarms),
        last: values.findLast((value) => value !== null) ?? 0,
      }))
      .filter(
        ({ name, rank }) =>
          report.policy !== "paper" || rank < report.swarms.length || !NOT_THE_PAPERS.includes(name),
      )
      .sort((a, b) => b.last - a.last)
      // The strongest, and then the busiest.
      .map((line, place) => ({ ...line, claim: place === 0 ? -1 : line.rank }))
      .sort((a, b) => a.claim - b.claim)
      .slice(0, LINES)
      .sort((a, b) => b.last - a.last);
    if (lines.length === 0) {
      body.replaceChildren(note("No trail on this scale."));
      return;
    }
    const hues = huesOf(lines.map(({ rank }) => rank));
    const seen = lines.flatMap(({ values }) => values.filter((value) => value !== null));
    const chart = lineChart({
      title: "",
      description: `${title}, over time. The list below has the latest figures.`,
      series: lines.map(({ name, values }, at) => ({ name, values, hue: hues[at] })),
      steps: report.trails.at,
      from: 0,
      to: report.total[0],
      unit: "task",
      top: Math.max(...seen) <= 1 ? 1 : undefined,
      bottom: [0.8, 0.6, 0.4, 0.2].find((floor) => floor <= Math.min(...seen) && report.policy !== "paper"),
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
    hint.textContent = `The pheromone τ at each of the three scales, for the busiest options. ${report.policy ? MEANING[report.policy] : ""}`;
    for (const scale of scales) scale.draw(report, choice === null ? undefined : report.types[choice]?.name);
  };
  return { element: section("trails", "Trails", hint, body), draw };
}
