// Runs the errands of a colony whose state is in a key-value store. What to read, merge, write and try
// again is decided in `bindings/src/js/replica.rs`.

import { expect, kindOf } from "./convert.js";
import type { ColonyHandle } from "./engine.js";
import { HolobiontError, messageOf, translate } from "./errors.js";
import { asBytes } from "./files.js";
import type { Awaitable } from "./model.js";

/** Any store with an atomic conditional write. A colony keeps the keys `log` and `snapshot` in it. */
export interface KeyValueStore<Version = unknown> {
  /** The value and whatever names this write of it, such as an ETag or a counter; nothing if there is none. */
  get(key: string): Awaitable<{ value: Uint8Array | ArrayBuffer; version: Version } | null | undefined>;
  /** Writes only if the key still has `version` or, for `null`, has no value. Tells whether it wrote. */
  compareAndSet(key: string, version: Version | null, value: Uint8Array): Awaitable<boolean>;
}

enum Errand {
  Rest,
  Act,
  Release,
  Wait,
  Get,
  Set,
}

enum Report {
  Begin,
  Streamed,
  Done,
  Lost,
  Failed,
}

const KEYS = ["log", "snapshot"];
/** A store that has not answered by then has failed. Otherwise every task would wait with it. */
const PATIENCE_MS = 30_000;

export class Remote {
  readonly #versions = new Map<string, unknown>();

  constructor(private readonly store: KeyValueStore) {
    expect(store.get, "function", "state.get", "invalid_config");
    expect(store.compareAndSet, "function", "state.compareAndSet", "invalid_config");
  }

  /** Catches up, calls `act`, saves, and calls `release`. It calls `fail` before any more input can come in. */
  async round(
    handle: ColonyHandle,
    onlyChunks: boolean,
    act: () => void,
    release: () => void,
    fail: (error: HolobiontError) => void,
  ): Promise<void> {
    let report: Report = onlyChunks ? Report.Streamed : Report.Begin;
    let value: Uint8Array | undefined;
    let cause: unknown;
    for (;;) {
      let errand: Uint8Array;
      try {
        errand = handle.exchange(Date.now(), report, value);
      } catch (thrown) {
        const error = translate(thrown);
        if (report !== Report.Failed) return fail(error);
        return fail(new HolobiontError(error.code, `${error.message}: ${messageOf(cause)}`, { cause }));
      }
      const [kind, argument = 0] = errand;
      [report, value] = [Report.Done, undefined];
      if (kind === Errand.Rest) return;
      if (kind === Errand.Act) act();
      else if (kind === Errand.Release) release();
      else if (kind === Errand.Wait) await new Promise((resume) => setTimeout(resume, argument));
      else {
        const key = KEYS[argument] as string;
        try {
          if (kind === Errand.Get) value = await this.#get(key);
          else if (!(await this.#set(key, errand.slice(2)))) report = Report.Lost;
        } catch (thrown) {
          [report, cause] = [Report.Failed, thrown];
        }
      }
    }
  }

  async #get(key: string): Promise<Uint8Array | undefined> {
    const entry = await inTime(this.store.get(key));
    const value = asBytes(entry?.value);
    if (entry != null && (!value || entry.version == null)) {
      throw new TypeError("`get` must give `{ value, version }` with bytes as the value, or null");
    }
    this.#versions.set(key, entry?.version ?? null);
    return value;
  }

  async #set(key: string, value: Uint8Array): Promise<boolean> {
    const wrote: unknown = await inTime(this.store.compareAndSet(key, this.#versions.get(key), value));
    if (typeof wrote === "boolean") return wrote;
    throw new TypeError(`\`compareAndSet\` must give a boolean, not ${kindOf(wrote)}`);
  }
}

function inTime<T>(answer: Awaitable<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${PATIENCE_MS / 1000} s`)), PATIENCE_MS);
    Promise.resolve(answer)
      .finally(() => clearTimeout(timer))
      .then(resolve, reject);
  });
}
