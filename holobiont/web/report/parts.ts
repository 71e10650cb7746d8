// Small parts that several panels use.

import { breakable, html } from "../charts/dom.js";

/** A part of the page that keeps its controls, and so their focus, while it is drawn again. */
export interface Panel<Data extends unknown[]> {
  element: HTMLElement;
  draw(...data: Data): void;
}

export function section(id: string, title: string, hint: string | Node, ...parts: Node[]): HTMLElement {
  const head = [html("h2", { id: `${id}-title` }, title), html("p", { class: "hint" }, hint)];
  return html("section", { id, "aria-labelledby": `${id}-title` }, ...head, ...parts);
}

export const note = (text: string): HTMLElement => html("p", { class: "empty" }, text);

export function button(label: string | Node, press: () => void, attributes = {}): HTMLButtonElement {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", press);
  return element as HTMLButtonElement;
}

export function select(label: string, change: () => void): HTMLSelectElement {
  const element = html("select", { "aria-label": label });
  element.addEventListener("change", change);
  return element as HTMLSelectElement;
}

/** Keeps what was chosen, and leaves an open list alone if nothing changed. */
export function setOptions(element: HTMLSelectElement, options: [value: string, label: string][]): void {
  const [before, present] = [element.value, Array.from(element.options, ({ value }) => value)];
  if (present.length === options.length && options.every(([value], at) => value === present[at])) return;
  element.replaceChildren(...options.map(([value, label]) => html("option", { value }, label)));
  if (options.some(([value]) => value === before)) element.value = before;
}

/** A name after a dot of its colour. */
export function keyed(name: string, hue: number, mark = ""): HTMLElement {
  const dot = html("span", { class: `key hue-${hue}` }, mark);
  return html("span", { class: "keyed" }, dot, html("bdi", {}, ...breakable(name)));
}

export function table(look: string, columns: string[], rows: HTMLElement[]): HTMLElement {
  const head = html("tr", {}, ...columns.map((name) => html("th", { scope: "col" }, name)));
  return html("table", { class: `data ${look}` }, html("thead", {}, head), html("tbody", {}, ...rows));
}

export function row(head: Node | string, cells: (Node | string)[], look = ""): HTMLElement {
  const rest = cells.map((cell) => html("td", {}, cell));
  return html("tr", { class: look }, html("th", { scope: "row" }, head), ...rest);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
