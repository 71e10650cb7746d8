// Cost against quality, with the frontier: the points that no other beats on both.

import { html, percent, place, svg, withShare } from "./dom.js";

export interface Point {
  cost: number;
  quality: number;
  /** The ends of the interval of its quality. */
  range: [number, number];
  /** One or two characters inside the point. */
  mark: string;
  hue?: number;
  title: string;
  /** `faint` has too little behind it for the frontier, and `whole` is the mix of all the others. */
  kind: "firm" | "faint" | "whole";
}

export interface Scatter {
  description: string;
  points: Point[];
  across: string;
  format(cost: number): string;
}

/** From the cheapest to the best. */
export function frontier<P extends Point>(points: P[]): P[] {
  const firm = points.filter(({ kind }) => kind === "firm");
  let best = -1;
  return firm
    .sort((a, b) => a.cost - b.cost || b.quality - a.quality)
    .filter(({ quality }) => {
      const isBetter = quality > best;
      best = Math.max(best, quality);
      return isBetter;
    });
}

export function scatter({ description, points, across, format }: Scatter): HTMLElement {
  const { ticks, toX, isLog } = costScale(points.map(({ cost }) => cost));
  const lowest = Math.min(
    ...points.map(({ quality, range, kind }) => (kind === "faint" ? quality : range[0])),
  );
  const floor = [0.8, 0.6, 0.2].find((floor) => floor < lowest) ?? 0;
  const toY = (quality: number): number => Math.max(0, (quality - floor) / (1 - floor));
  const corners = frontier(points).map(({ cost, quality }) => [toX(cost), 1 - toY(quality)]);
  const [first, last] = [corners[0], corners.at(-1)];
  const edge = first && last ? [[first[0], 1], ...corners, [1, last[1]]] : [];
  const outline = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    svg("polygon", { class: "beaten", points: [...edge, [1, 1]].join(" ") }),
    svg("polyline", { class: "frontier", points: edge.slice(1).join(" ") }),
  );
  const whiskers = points
    .filter(({ kind }) => kind !== "faint")
    .map(({ cost, range: [low, high], hue }) =>
      place(html("span", { class: `whisker hue-${hue}` }), {
        x: toX(cost),
        y: toY(low),
        h: toY(high) - toY(low),
      }),
    );
  const dots = points.toReversed().map(({ cost, quality, mark, hue, title, kind }) =>
    place(html("span", { class: `point ${kind} hue-${hue}`, title }, mark), {
      x: toX(cost),
      y: toY(quality),
    }),
  );
  const plot = html(
    "div",
    { class: "plot", role: "img", "aria-label": description },
    ...[0, 0.25, 0.5, 0.75, 1].map((share) =>
      withShare(
        html("div", { class: "rule" }, html("span", {}, percent(floor + share * (1 - floor)))),
        share,
      ),
    ),
    ...ticks.map((cost) =>
      withShare(html("div", { class: "tick" }, html("span", {}, format(cost))), toX(cost)),
    ),
    outline,
    ...whiskers,
    ...dots,
  );
  const axis = html("div", { class: "axis" }, isLog ? `${across}, on a logarithmic scale` : across);
  return html("figure", { class: "lines scatter" }, plot, axis);
}

function costScale(costs: number[]): { ticks: number[]; toX(cost: number): number; isLog: boolean } {
  const [least, most] = [Math.min(...costs), Math.max(...costs) || 1];
  if (least > 0 && most / least > 6) {
    const [from, to] = [Math.log10(least / 1.5), Math.log10(most * 1.5)];
    const steps = to - from > 3 ? [1] : to - from > 1.7 ? [1, 3] : [1, 2, 5];
    const powers = Array.from({ length: Math.ceil(to - from) + 1 }, (_, at) => 10 ** (Math.floor(from) + at));
    const toX = (cost: number): number => (Math.log10(cost) - from) / (to - from);
    const ticks = powers.flatMap((power) => steps.map((step) => step * power));
    return { ticks: ticks.filter((cost) => toX(cost) >= 0 && toX(cost) <= 0.97), toX, isLog: true };
  }
  const [top, power] = [most * 1.15, 10 ** Math.floor(Math.log10(most / 4))];
  const step = power * ([1, 2, 5].find((step) => step * power * 5 > top) ?? 10);
  const ticks = Array.from({ length: Math.floor((0.97 * top) / step) + 1 }, (_, at) => at * step);
  return { ticks, toX: (cost) => cost / top, isLog: false };
}
