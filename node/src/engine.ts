// The Rust side, which is the Node addon or the WebAssembly module. Both have this shape.

import { HolobiontError, translate } from "./errors.js";

/** The kinds of input, as `bindings/src/js/inputs.rs` numbers them. */
export enum Input {
  Reply,
  Chunk,
  Failure,
  Score,
  CheckError,
  ToolResult,
  ToolError,
  Cancel,
  Tick,
  Task,
  UserTurn,
  AssistantTurn,
  OtherTurn,
}

/** News from a fleet's store. `poll` is true once it has come, and throws if it is bad. */
export interface Receipt {
  poll(): boolean;
}

/** What gives frames. Each method that does so returns the texts, and fills in as many figures as fit. */
export interface Framer {
  /** The last frame's figures again. */
  figures(figures: Float64Array): void;
}

export interface ColonyHandle extends Framer {
  /** Both take a batch of inputs, which is the first `length` of `bytes`. */
  input(bytes: Uint8Array, length: number): void;
  drain(bytes: Uint8Array, figures: Float64Array, length: number): string;
  exchange(now: number, report: number, value?: Uint8Array): Uint8Array;
  feedback(now: number, id: string, quality: number): boolean;
  command(now: number, command: string): string;
  save(): Uint8Array;
  flush(): void;
  /** Only the addon has these two. */
  replica?(): number | null;
  receipt?(until: "ready" | "changed" | "stored" | "left"): Receipt | null;
  free(): void;
}

export interface RouterHandle extends Framer {
  choose(type: string, text: string, options: string, figures: Float64Array): string;
  feedback(id: string, quality: number, cost?: number, latencyMs?: number): boolean;
  command(command: string): string;
  save(): Uint8Array;
}

export interface StageHandle {
  call(now: number, method: string, text: string, details: string): string;
  save(): Uint8Array;
}

export interface Engine {
  Stage?: new (kind: string, settings: string, cards: string, saved?: Uint8Array) => StageHandle;
  Colony: new (config: string, instance: number, saved?: Uint8Array, path?: string) => ColonyHandle;
  Router: new (
    arms: string,
    routing: string,
    seed: number,
    instance: number,
    saved?: Uint8Array,
  ) => RouterHandle;
  command(command: string): string;
  /** A random name for one handle, so that ids never collide between processes. */
  newInstance(): number;
  saveFile?(path: string, bytes: Uint8Array): void;
  readFile?(path: string): Uint8Array;
}

let current: Engine | undefined;

/** Each entry point is a bundle of its own, and calls this once. */
export function install(engine: Engine): void {
  current = engine;
}

/** Calls into the engine, and turns what it throws into a `HolobiontError`. */
export function native<T>(call: (engine: Engine) => T): T {
  if (!current)
    throw new HolobiontError("invalid_config", "the WebAssembly module is not loaded: `await init()`");
  try {
    return call(current);
  } catch (thrown) {
    throw translate(thrown);
  }
}
