// Lanes of spans along one axis.

import { html, place, whole, withShare } from "./dom.js";

export interface Span {
  from: number;
  to: number;
  /** Classes that colour it. */
  look: string;
  /** Written in it, where it fits. */
  label?: string;
  title: string;
  /** How strong its colour is, from 0 to 1. */
  strength?: number;
  /** Where it starts and how far it reaches up its lane, from 0 to 1. */
  stacked?: [number, number];
}

export interface Lane {
  name: string;
  /** What the lane shows, for those who cannot see it. */
  description: string;
  spans: Span[];
  /** Written in a lane with no spans. */
  otherwise?: string;
}

export function timeline(lanes: Lane[], end: number, unit: string): HTMLElement {
  const draw = ({ from, to, look, label = "", title, strength = 1, stacked = [0, 1] }: Span): HTMLElement => {
    const span = html("span", { class: `span ${look}`, title }, ...(label ? [html("span", {}, label)] : []));
    const [y, h] = stacked;
    return withShare(place(span, { x: from / end, w: (to - from) / end, y, h }), strength);
  };
  const rows = lanes.flatMap(({ name, description, spans, otherwise = "" }) => {
    const look = spans.some(({ stacked }) => stacked) ? "lane tall" : "lane";
    const parts = spans.length > 0 ? spans.map(draw) : [html("small", {}, otherwise)];
    const lane = html("div", { class: look, role: "img", "aria-label": `${name}: ${description}` }, ...parts);
    return [html("div", { class: "lane-name" }, name), lane];
  });
  const ends = [`${unit} 1`, end < 10 ? "" : whole(end / 2), `${unit} ${whole(end)}`].map((text) =>
    html("span", {}, text),
  );
  return html("div", { class: "timeline" }, ...rows, html("div", { class: "ends" }, ...ends));
}
