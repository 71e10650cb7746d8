import { shapes } from "./generated/shapes.js";
import type { Code } from "./generated/types.js";
import { withoutKeys } from "./keys.js";
import type { Result } from "./task.js";

/** All that Holobiont throws. A cancelled task's has the name `AbortError`. */
export class HolobiontError extends Error {
  /** Stable, and the same in every language. */
  readonly code: Code;
  /** For a task that had started: what it spent, and any part of an answer. */
  declare readonly result?: Result;

  constructor(code: Code, message: string, details: { cause?: unknown; result?: Result } = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.name = code === "cancelled" ? "AbortError" : "HolobiontError";
    this.code = code;
    // Not enumerable, so that logging the error does not log a user's text.
    if (details.result) Object.defineProperty(this, "result", { value: details.result });
  }
}

export function camelCase(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

/** Spells the fields that one of the core's messages names as they are spelled here. */
export function respell(message: string): string {
  const isField = (name: string): boolean =>
    Object.values(shapes).some((shape) => Object.hasOwn(Object(shape), name));
  return message.replace(/`[\w.[\]]+`/g, (path) =>
    path.replace(/\w+_\w+/g, (name) => (isField(name) ? camelCase(name) : name)),
  );
}

/** What the engine threw, as a `HolobiontError`. Anything but its own errors is a trap, and so our fault. */
export function translate(thrown: unknown): HolobiontError {
  if (thrown instanceof HolobiontError) return thrown;
  const [, code, message] = /^holobiont\/(\w+): (.*)/s.exec(wordsOf(thrown)) ?? [];
  if (message !== undefined) return new HolobiontError(code as Code, respell(message));
  const fault = `a fault in Holobiont itself, please report it: ${messageOf(thrown)}`;
  return new HolobiontError("internal", fault, { cause: thrown });
}

/** Words for anything that can be thrown, without the keys that it may quote. */
export function messageOf(thrown: unknown): string {
  return withoutKeys(wordsOf(thrown));
}

function wordsOf(thrown: unknown): string {
  try {
    const message = (thrown as Error | undefined)?.message;
    return (typeof message === "string" && message ? message : String(thrown)).toWellFormed();
  } catch {
    return "a value that cannot be shown";
  }
}
