import { decode, expect, type TypeName } from "../convert.js";
import { type Engine, native, type StageHandle } from "../engine.js";
import { read, type Saved, write } from "../files.js";

/** The host's own embedding of a text. */
export type Embedding = readonly number[] | Float32Array | Float64Array;

/** The options beside a text, for one of the core's types that holds both. */
export type Beside<T> = Omit<T, "text" | "embedding"> & { embedding?: Embedding };

const SAVED = Symbol();

/** Settings that make a constructor load. */
export function loading(saved: Saved): object {
  return { [SAVED]: read(saved) };
}

/** A result: at once from a stage on its own, and promised by a colony's, whose state may be elsewhere. */
export type Given<IsPromised extends boolean, T> = IsPromised extends true ? Promise<T> : T;

/** Goes on with a result, when it is there. */
export function then<P extends boolean, T, U>(
  given: Given<P, T>,
  next: (value: T) => Given<P, U>,
): Given<P, U> {
  return (given instanceof Promise ? given.then(next) : next(given as T)) as Given<P, U>;
}

/** A stage of the pipeline, on its own. */
export class Stage {
  readonly #handle: StageHandle;

  constructor(kind: string, given: object, settings: string, cards = "") {
    const saved = (given as { [SAVED]?: Uint8Array })[SAVED];
    this.#handle = native((engine) => new (engine as Required<Engine>).Stage(kind, settings, cards, saved));
  }

  /** All of its state, texts included, for `load`. In Node it also writes that to `path`, atomically. */
  save(path?: string): Uint8Array {
    return write(
      native(() => this.#handle.save()),
      path,
    );
  }

  call<T>(method: string, text: string, details: string, shape?: TypeName, now = Date.now()): T {
    expect(text, "string", "text", "invalid_value");
    return decode(
      native(() => this.#handle.call(now, method, text, details)),
      shape,
    );
  }

  ask<T>(command: string, shape?: TypeName, now?: number): T {
    return this.call("command", command, "", shape, now);
  }
}
