// Saved state as bytes or, in Node, in a file.

import { kindOf } from "./convert.js";
import { type Engine, native } from "./engine.js";
import { HolobiontError } from "./errors.js";

/** What `save` gave or, in Node, the path that it was given. */
export type Saved = Uint8Array | ArrayBuffer | string;

/** The engine, if it can use `path`. */
export function withFiles(path: unknown): Required<Engine> {
  if (typeof path !== "string") {
    throw new HolobiontError("invalid_value", `a path must be a string, not ${kindOf(path)}`);
  }
  const engine = native((engine) => engine);
  if (engine.saveFile) return engine as Required<Engine>;
  throw new HolobiontError(
    "invalid_config",
    "the WebAssembly build has no files: keep the bytes of `save()`, or give `state` a key-value store",
  );
}

/** The bytes of a buffer or of a view, also of one from another realm. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return kindOf(value) === "ArrayBuffer" ? new Uint8Array(value as ArrayBuffer) : undefined;
}

export function read(saved: Saved): Uint8Array {
  return asBytes(saved) ?? native(() => withFiles(saved).readFile(saved as string));
}

export function write(bytes: Uint8Array, path: string | undefined): Uint8Array {
  if (path !== undefined) native(() => withFiles(path).saveFile(path, bytes));
  return bytes;
}

/** Whether it is a path or a list of paths. Outside Node, that is an error. */
export function isFiles(value: unknown): value is string | readonly string[] {
  const paths = [value].flat();
  return paths.length > 0 && paths.every((path) => typeof path === "string" && withFiles(path));
}

/** Tells of what a reader of files left out. */
export function noteAll(notes: readonly string[]): void {
  for (const note of notes) console.warn(`holobiont: ${note}`);
}
