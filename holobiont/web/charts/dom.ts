// Elements are built from nodes and strings, so no text is ever parsed as markup.

type Attributes = Record<string, string | number>;
type Child = Node | string;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

export function html(tag: string, attributes: Attributes = {}, ...children: Child[]): HTMLElement {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Gives the style sheet a share from 0 to 1 as `--share`. A strict content policy forbids `style=`. */
export function withShare(element: HTMLElement, share: number): HTMLElement {
  element.style.setProperty("--share", share.toFixed(3));
  return element;
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

/** Gives the style sheet shares of the parent's box: from its left and bottom, and of its width and height. */
export function place(
  element: HTMLElement,
  box: { x: number; y: number; w?: number; h?: number },
): HTMLElement {
  for (const [name, share] of Object.entries(box)) element.style.setProperty(`--${name}`, share.toFixed(5));
  return element;
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export function whole(number: number): string {
  return WHOLE.format(number);
}

/** A swarm's name, which may break into lines between its parts. */
export function breakable(name: string): Child[] {
  return name.split(/(?<=[:+/_])/).flatMap((part, at) => (at > 0 ? [html("wbr"), part] : [part]));
}

/** How many colours the classes `hue-0` and on have. Any other number is grey. */
export const HUES = 8;
