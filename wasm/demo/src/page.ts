// What both halves of the page need of the document.

export function byId<E extends HTMLElement = HTMLInputElement>(id: string): E {
  return document.getElementById(id) as E;
}

/** Leaves equal text alone, since a screen reader repeats a status that is set again. */
export function setText(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** Unlike `disabled`, this leaves the keyboard's focus on the button. Its handler must ignore presses. */
export function setAvailable(id: string, isAvailable: boolean): void {
  byId(id).setAttribute("aria-disabled", String(!isAvailable));
}

/** A function that has `draw` run before the next frame, once however often it is called. */
export function oncePerFrame(draw: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      draw();
    });
  };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
