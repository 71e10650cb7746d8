// Whether it pays: cost against quality, the learning curves, and who wins which type.

import { html, percent, whole } from "../charts/dom.js";
import { type Cell, heatMap } from "../charts/heatmap.js";
import { lineChart, swatch } from "../charts/lines.js";
import { frontier, type Point, scatter } from "../charts/scatter.js";
import type { Report, Tally } from "./data.js";
import { estimator } from "./estimate.js";
import {
  type Choice,
  costOf,
  count,
  endOf,
  money,
  qualityOf,
  short,
  sum,
  swarmName,
  tallyOf,
} from "./figures.js";
import { button, keyed, note, type Panel, row, section, table } from "./parts.js";

/** What a swarm needs for a place on the frontier: scored tasks, and those of types that are this share of the run. */
const FIRM = { scored: 5, coverage: 0.5 };
const SHOWN = { swarms: 8, types: 12 };
const UNSCORED = "No answer has a score yet. Give the colony expected answers, a check, judges or feedback.";

/** Each swarm's tally, the busiest first. */
function bySwarm({ types }: Report, choice: Choice): [number, Tally][] {
  const cells = types.filter((_, at) => choice === null || at === choice).flatMap(({ swarms }) => swarms);
  return Array.from(
    Map.groupBy(cells, ([swarm]) => swarm),
    ([swarm, own]): [number, Tally] => [swarm, sum(own.map(([, tally]) => tally))],
  ).sort(([, a], [, b]) => b[0] - a[0]);
}

export function frontierPanel(): Panel<[Report, Choice]> {
  const body = html("div");
  const hint = html("span");
  let showsAll = false;
  const draw = (report: Report, choice: Choice): void => {
    const [format, swarms] = [money(report.priced), bySwarm(report, choice)];
    const types = report.types
      .filter((_, at) => choice === null || at === choice)
      .map(({ swarms }) => swarms);
    const estimate = estimator(types);
    hint.textContent =
      "Up and to the left is better. The dashed frontier joins the swarms that no other beats on both. Bars are " +
      "95% intervals, and a hollow point has too few tasks to tell. " +
      (types.length > 1 ? "Each swarm is estimated for the run’s whole mix of types." : "");
    const entry = (tally: Tally, hue?: number, mark = "") => {
      const name = hue === undefined ? "The colony" : swarmName(report.swarms[hue]);
      const figures = estimate(hue);
      // A card answers only its own questions, so it cannot stand in for the colony.
      const isFirm = name !== "card" && tally[1] >= FIRM.scored && figures.coverage >= FIRM.coverage;
      const kind: Point["kind"] = hue === undefined ? "whole" : isFirm ? "firm" : "faint";
      const title = `${name}: ${percent(figures.quality)} at ${format(figures.cost)}, from ${count(tally[0], "task")}`;
      return { name, tally, hue, mark, kind, title, ...figures };
    };
    const all = [
      entry(sum(swarms.map(([, tally]) => tally))),
      ...swarms.map(([hue, tally], at) => entry(tally, hue, `${at + 1}`)),
    ];
    const best = new Set(frontier(all));
    const entries = all.filter((entry, at) => showsAll || at <= SHOWN.swarms || best.has(entry));
    const points = entries.filter(({ tally }) => tally[1] > 0);
    const rows = entries.map((entry) => {
      const { name, tally, quality, cost, hue = -1, mark, kind } = entry;
      const head = keyed(name, hue, mark);
      head.firstElementChild?.classList.add("point", kind);
      if (best.has(entry)) head.append(html("span", { class: "tag" }, "frontier"));
      return row(head, [whole(tally[0]), tally[1] ? percent(quality) : "–", format(cost)], kind);
    });
    const across = report.priced === false ? "cost per task in weighted tokens" : "cost per task";
    const description = "Cost against quality of each swarm. The table below has the figures.";
    body.replaceChildren(
      points.length > 0 ? scatter({ description, points, across, format }) : note(UNSCORED),
      table("swarms", ["Swarm", "Tasks", "Quality", "Cost"], rows),
    );
    const showAll = (): void => {
      showsAll = true;
      draw(report, choice);
    };
    if (entries.length < all.length) body.append(button(`Show all ${swarms.length} swarms`, showAll));
  };
  return { element: section("frontier", "Cost against quality", hint, body), draw };
}

export function learningPanel(): Panel<[Report, Choice]> {
  const [body, legend] = [html("div", { class: "curves" }), html("p", { class: "legend" })];
  const draw = (report: Report, choice: Choice): void => {
    const tallies = report.bins.map((bin) => tallyOf(bin, choice));
    const [tasks, scored] = sum(tallies);
    const reach = Math.max(10, Number((tasks / 8).toPrecision(1)));
    const latest = tallies.map((_, end) => {
      let start = end;
      for (let seen = 0; start >= 0 && seen < reach; start--) seen += tallies[start]?.[0] ?? 0;
      return sum(tallies.slice(start + 1, end + 1));
    });
    const soFar = tallies.map((_, end) => sum(tallies.slice(0, end + 1)));
    // A mean of the first one or two tasks would set the scale, and says nothing.
    const fewest = Math.min(5, Math.ceil(tasks / 4));
    const chart = (title: string, of: typeof costOf, format: typeof percent, top?: number): HTMLElement => {
      const values = (means: Tally[]) => means.map((tally) => (tally[0] < fewest ? null : of(tally)));
      const [first, last] = [values(latest).find((value) => value !== null), values(latest).at(-1)];
      return lineChart({
        title,
        description: `${title} went from ${format(first ?? 0)} to ${format(last ?? 0)}.`,
        series: [
          { name: "latest", stroke: 1, values: values(latest) },
          { name: "all so far", stroke: 2, values: values(soFar) },
        ],
        steps: tallies.map((_, bin) => endOf(report, bin)),
        from: 1,
        to: report.total[0],
        unit: "task",
        top,
        format,
      });
    };
    const label = money(report.priced)(Number((costOf(sum(tallies)) ?? 0).toPrecision(1)) / 4);
    body.style.setProperty("--gutter", `${Math.max(label.length, 4) + 2}ch`);
    legend.replaceChildren(
      html("span", {}, swatch(1), `mean of the latest ${whole(reach)}`),
      html("span", {}, swatch(2), "mean of all so far"),
    );
    body.replaceChildren(
      scored > 0 ? chart("Quality", qualityOf, percent, 1) : note(UNSCORED),
      chart("Cost per task", costOf, money(report.priced)),
    );
  };
  return {
    element: section("learning", "Learning", "In the order in which the tasks ended.", legend, body),
    draw,
  };
}

export function winnersPanel(): Panel<[Report]> {
  const body = html("div");
  const hint =
    "Each swarm’s quality, of how many tasks, and its cost per task. Bars show its share of the type. " +
    "The outlined one answered most of the later tasks.";
  let showsAll = false;
  const draw = (report: Report): void => {
    const format = money(report.priced);
    const types = report.types.slice(0, showsAll ? undefined : SHOWN.types);
    const used = bySwarm(report, null).map(([swarm]) => swarm);
    const swarms = used.filter(
      (swarm, at) => showsAll || at < SHOWN.swarms || types.some(({ winner }) => winner === swarm),
    );
    const rows = types.map(({ name, winner, swarms: own }) => {
      const [tallies, [tasks]] = [new Map(own), sum(own.map(([, tally]) => tally))];
      const cell = (swarm: number): Cell => {
        const tally = tallies.get(swarm);
        if (!tally) return { value: null, note: "not tried" };
        const note = `of ${short(tally[0])}\ncost ${format(costOf(tally) ?? 0)}`;
        const isThin = tally[1] < FIRM.scored;
        return { value: qualityOf(tally), note, isThin, traffic: tally[0] / tasks, leads: swarm === winner };
      };
      return { name, cells: swarms.map(cell) };
    });
    const columns = swarms.map((swarm) => swarmName(report.swarms[swarm]));
    const map = heatMap({ label: "Quality by type and swarm", columns, rows });
    map.style.setProperty("--columns", String(columns.length));
    const [scrolled, frame] = [
      body.firstElementChild?.scrollLeft ?? 0,
      html("div", { class: "scrolls" }, map),
    ];
    body.replaceChildren(frame);
    frame.scrollLeft = scrolled;
    const showAll = (): void => {
      showsAll = true;
      draw(report);
    };
    if (types.length < report.types.length || swarms.length < used.length) {
      body.append(
        button(`Show all: ${count(report.types.length, "type")}, ${count(used.length, "swarm")}`, showAll),
      );
    }
  };
  return { element: section("winners", "Who wins which type", hint, body), draw };
}
