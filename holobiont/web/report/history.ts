// The timeline: who answered, the phases, the queens, the traits and what else happened.

import { HUES, html, percent, whole } from "../charts/dom.js";
import { type Lane, type Span, timeline } from "../charts/timeline.js";
import type { Bin, Logged, Report } from "./data.js";
import { type Choice, cellsOf, count, endOf, sum, swarmName, tallyOf, words } from "./figures.js";
import { keyed, type Panel, section } from "./parts.js";

const COLUMNS = 50;
/** The tasks that a column needs for its shares to mean something. */
const FEWEST = 8;
const TROUBLES = ["failed tasks", "drift", "backpressure", "failover"];

const during = (from: number, to: number): string =>
  to - from > 1 ? `tasks ${whole(from + 1)} to ${whole(to)}` : `task ${whole(to)}`;

function traffic(report: Report, choice: Choice): Lane {
  const { bins, width, swarms } = report;
  const [tasks] = sum(bins.map((bin) => tallyOf(bin, choice)));
  const step = Math.ceil(
    bins.length / Math.max(1, Math.min(COLUMNS, tasks / Math.min(FEWEST, tasks / FEWEST), tasks)),
  );
  const spans: Span[] = [];
  for (let first = 0; first < bins.length; first += step) {
    const [from, to] = [first * width, endOf(report, first + step - 1)];
    const cells = bins.slice(first, first + step).flatMap((bin) => cellsOf(bin, choice));
    const [all] = sum(cells.map(([, , tally]) => tally));
    let below = 0;
    for (const [hue, own] of [...Map.groupBy(cells, ([, swarm]) => Math.min(swarm, HUES))].sort(
      ([a], [b]) => a - b,
    )) {
      const share = sum(own.map(([, , tally]) => tally))[0] / all;
      const title = `${hue < HUES ? swarmName(swarms[hue]) : "others"}: ${percent(share)} of ${during(from, to)}`;
      spans.push({ from, to, look: `hue-${hue}`, title, stacked: [below, share] });
      below += share;
    }
  }
  return { name: "Who answered", description: "each swarm’s share of the tasks", spans };
}

function phases(report: Report): Lane {
  const spans: Span[] = [];
  report.bins.forEach((bin, at) => {
    const [from, to, last] = [at * report.width, endOf(report, at), spans.at(-1)];
    // The nomadic phase can be short, and must not vanish in a long stretch.
    const look = bin.nomadic > 0 ? "nomadic" : "statary";
    if (last?.look === look) last.to = to;
    else spans.push({ from, to, look, label: look, title: "" });
  });
  for (const span of spans) span.title = `${span.look}, ${during(span.from, span.to)}`;
  return {
    name: "Phase",
    description: spans.map(({ title }) => title).join("; "),
    spans,
    otherwise: "unknown",
  };
}

function queens({ reigns, total }: Report): Lane {
  const spans = reigns.map(([from, queen], at): Span => {
    const [to, label] = [reigns[at + 1]?.[0] ?? total[0], queen ?? "interregnum"];
    return {
      from,
      to,
      look: queen === null ? "interregnum" : "reign",
      label,
      title: `${label}, from task ${whole(from + 1)}`,
    };
  });
  return {
    name: "Queen",
    description: spans.map(({ title }) => title).join("; "),
    spans,
    otherwise: "unknown",
  };
}

/** A lane for each name that the bins count under `field`. */
function counted(report: Report, field: "traits" | "marks"): Lane[] {
  const names = new Set(report.bins.flatMap((bin) => Object.keys(bin[field])));
  return [...names].sort().map((name) => {
    const of = (bin: Bin): number => (Object.hasOwn(bin[field], name) ? (bin[field][name] ?? 0) : 0);
    const [counts, look] = [
      report.bins.map(of),
      field === "traits" ? "trait" : TROUBLES.includes(name) ? "trouble" : "event",
    ];
    const spans = counts.map((times, at): Span => {
      const [from, to] = [at * report.width, endOf(report, at)];
      const strength = times / (field === "traits" ? to - from : Math.max(...counts));
      return {
        from,
        to,
        look,
        strength,
        title: `${words(name)}: ${count(times, "time")} in ${during(from, to)}`,
      };
    });
    const description = count(
      counts.reduce((all, times) => all + times),
      "time",
    );
    return {
      name: field === "traits" ? `Trait: ${words(name)}` : words(name),
      description,
      spans: spans.filter(({ strength }) => strength),
    };
  });
}

function sentence({ kind, payload: it }: Logged): string {
  switch (kind) {
    case "phase-transition":
      return `The colony turned ${it.to}.`;
    case "queen-death-injected":
      return `The queen, ${it.queen}, was killed.`;
    case "succession-event":
      return `${it.to} succeeded ${it.from}.`;
    case "drift-check":
      return it.of === "tasks"
        ? "The tasks have drifted."
        : `${it.swarm} no longer does as it did${it.type ? ` on ${it.type}` : ""}.`;
    case "mutation":
      return `A mutant of ${it.swarm} was ${it.event}.`;
    case "takeover":
      return `${it.arm} ${it.demoted ? "lost" : "took over"} ${it.type}.`;
    default:
      return kind;
  }
}

export function timelinePanel(): Panel<[Report, Choice]> {
  const [legend, body] = [html("p", { class: "legend" }), html("div")];
  const [summary, list] = [html("summary"), html("ol", { class: "log" })];
  const log = html("details", {}, summary, list);
  const hint =
    "The colony is nomadic while it explores, and statary once it has settled. " +
    "A trait joins the prompts of a type that is in trouble, and fades when it is not needed.";
  const draw = (report: Report, choice: Choice): void => {
    const traits = counted(report, "traits");
    if (traits.length === 0)
      traits.push({ name: "Traits", description: "none", spans: [], otherwise: "none was active" });
    const lanes = [
      traffic(report, choice),
      phases(report),
      queens(report),
      ...traits,
      ...counted(report, "marks"),
    ];
    const names = [
      ...report.swarms.slice(0, HUES).map(swarmName),
      ...(report.swarms.length > HUES ? ["others"] : []),
    ];
    legend.replaceChildren(...names.map((name, hue) => keyed(name, hue)));
    body.replaceChildren(timeline(lanes, report.total[0], "task"));
    log.hidden = report.log.length === 0;
    summary.textContent = `Events in words (${whole(report.log.length)})`;
    const line = (event: Logged) =>
      html("li", {}, html("span", {}, `after task ${whole(event.at)}`), sentence(event));
    list.replaceChildren(...report.log.map(line));
  };
  return { element: section("timeline", "Timeline", hint, legend, body, log), draw };
}
