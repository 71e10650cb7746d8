// A line chart that takes the size of its box. Only the lines stretch: the labels are ordinary text.

import { html, svg, withShare } from "./dom.js";

export interface Series {
  /** One of three strokes, which differ in dash as well as in colour. */
  stroke: 1 | 2 | 3;
  /** One value for each step from the chart's `from`. */
  values: number[];
}

export interface LineChart {
  title: string;
  /** What the chart shows, for those who cannot see it. */
  description: string;
  /** The first is drawn on top. */
  series: Series[];
  from: number;
  to: number;
  /** Names a step, as in "task 40". */
  unit: string;
  /** The top of the scale, which starts at 0. Left out, a round number above the values. */
  top?: number;
  format(value: number): string;
  /** Steps at which something happened, in order. */
  marks?: { at: number; label: string }[];
}

const SIZE = 1000;
/** The share of the width that a mark's label needs. A mark closer than this to the next goes without. */
const LABEL_WIDTH = 0.45;

export function lineChart(chart: LineChart): HTMLElement {
  const { series, from, to, format, marks = [] } = chart;
  const top = chart.top ?? roundUp(Math.max(1, ...series.flatMap(({ values }) => values)));
  const across = (step: number): number => (step - from) / Math.max(to - from, 1);
  const lines = series.toReversed().map(({ stroke, values }) => {
    const points = values.map((value, at) =>
      [SIZE * across(from + at), SIZE * (1 - value / top)].map(Math.round),
    );
    return svg("polyline", { class: `stroke-${stroke}`, points: points.join(" ") });
  });
  const plot = html(
    "div",
    { class: "plot", role: "img", "aria-label": chart.description },
    ...[0, 0.25, 0.5, 0.75, 1].map((share) =>
      withShare(html("div", { class: "rule" }, html("span", {}, format(share * top))), share),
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
  const ends = [from, to].map((step) => html("span", {}, `${chart.unit} ${step}`));
  const caption = html("figcaption", {}, chart.title);
  return html("figure", { class: "lines" }, caption, plot, html("div", { class: "ends" }, ...ends));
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
