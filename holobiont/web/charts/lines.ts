// A line chart that takes the size of its box. Only the lines stretch: the labels are ordinary text.

import { html, svg, whole, withShare } from "./dom.js";

export interface Series {
  /** One of three strokes, which differ in dash as well as in colour. */
  stroke?: 1 | 2 | 3;
  /** Or one of the colours that tell swarms apart. */
  hue?: number;
  /** With a name, its value is shown under the pointer. */
  name?: string;
  /** One for each of the chart's steps; `null` where it has none. */
  values: (number | null)[];
}

export interface LineChart {
  title: string;
  /** What the chart shows, for those who cannot see it. */
  description: string;
  /** The first is drawn on top. */
  series: Series[];
  from: number;
  to: number;
  /** The steps that have values. Left out, each one from `from` on. */
  steps?: number[];
  /** Names a step, as in "task 40". */
  unit: string;
  /** The top of the scale. Left out, a round number above the values. */
  top?: number;
  bottom?: number;
  format(value: number): string;
  /** Steps at which something happened, in order. */
  marks?: { at: number; label: string }[];
}

const SIZE = 1000;
/** The share of the width that a mark's label needs. A mark closer than this to the next goes without. */
const LABEL_WIDTH = 0.45;

export function lineChart(chart: LineChart): HTMLElement {
  const { series, from, to, format, bottom = 0, marks = [] } = chart;
  const top = chart.top ?? roundUp(Math.max(0, ...series.flatMap(({ values }) => values.map(Number))) || 1);
  const across = (step: number): number => (step - from) / Math.max(to - from, 1);
  const lines = series.toReversed().map(({ stroke, hue, values }) => {
    const points = values.flatMap((value, at) =>
      value === null
        ? []
        : [
            [
              SIZE * across(chart.steps?.[at] ?? from + at),
              SIZE * (1 - (value - bottom) / (top - bottom)),
            ].map(Math.round),
          ],
    );
    // A single point would draw nothing.
    const drawn = points.length === 1 ? [...points, ...points] : points;
    return svg("polyline", { class: stroke ? `stroke-${stroke}` : `hue-${hue}`, points: drawn.join(" ") });
  });
  const plot = html(
    "div",
    { class: "plot", role: "img", "aria-label": chart.description },
    ...[0, 0.25, 0.5, 0.75, 1].map((share) =>
      withShare(
        html("div", { class: "rule" }, html("span", {}, format(bottom + share * (top - bottom)))),
        share,
      ),
    ),
    ...marks
      .filter(({ at }) => at >= from && at <= to)
      .map(({ at, label }, place, shown) => {
        const isCrowded = across(shown[place + 1]?.at ?? Infinity) - across(at) < LABEL_WIDTH;
        return withShare(
          html("div", { class: "mark" }, html("span", {}, isCrowded ? "" : label)),
          across(at),
        );
      }),
    svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" }, ...lines),
  );
  if (chart.steps) addProbe(plot, chart, chart.steps, across);
  const ends = [from, to].map((step) => html("span", {}, `${chart.unit} ${whole(step)}`));
  const caption = html("figcaption", {}, chart.title);
  return html("figure", { class: "lines" }, caption, plot, html("div", { class: "ends" }, ...ends));
}

/** Shows the values at the step that is nearest to the pointer. */
function addProbe(
  plot: HTMLElement,
  chart: LineChart,
  steps: number[],
  across: (step: number) => number,
): void {
  const probe = html("div", { class: "probe" });
  plot.addEventListener("pointerleave", () => probe.remove());
  plot.addEventListener("pointermove", ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    const distances = steps.map((step) => Math.abs(left + width * across(step) - clientX));
    const at = distances.indexOf(Math.min(...distances));
    const lines = chart.series.flatMap(({ name = "", values: { [at]: value } }) =>
      typeof value === "number" ? [html("div", {}, html("b", {}, chart.format(value)), ` ${name}`)] : [],
    );
    probe.replaceChildren(html("div", {}, `${chart.unit} ${whole(steps[at] ?? 0)}`, ...lines));
    plot.append(withShare(probe, across(steps[at] ?? 0)));
  });
}

/** A sample of a stroke, for a legend. */
export function swatch(stroke: Series["stroke"]): SVGElement {
  const line = svg("polyline", { class: `stroke-${stroke}`, points: "2,4 26,4" });
  return svg("svg", { class: "swatch", viewBox: "0 0 28 8", "aria-hidden": "true" }, line);
}

/** The next number whose quarters are round. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 1.2, 1.6, 2, 2.4, 3.2, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}
