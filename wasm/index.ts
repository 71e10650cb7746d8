// The entry point for browsers and workers.

import loadGlue, * as glue from "#glue";
import { type Engine, install } from "../node/src/engine.js";

export * from "../node/src/api.js";

/** The name of this bundle's module, which the build fills in. */
declare const MODULE_FILE: string;

/** The module: its address, a response that brings it, its bytes, or compiled, as workers import it. */
export type ModuleSource = string | URL | Response | ArrayBuffer | Uint8Array | WebAssembly.Module;

const encoder = new TextEncoder();
const scratch = new Uint8Array(1 << 16);

/** The bytes are good until the next call. */
function utf8(text: string): Uint8Array {
  if (3 * text.length > scratch.length) return encoder.encode(text);
  return scratch.subarray(0, encoder.encodeInto(text, scratch).written);
}

class Colony extends glue.Colony {
  override input(bytes: Uint8Array, length?: number): void {
    super.input(bytes.subarray(0, length));
  }

  override drain(bytes: Uint8Array, figures: Float64Array, length?: number): string {
    return super.drain(bytes.subarray(0, length), figures);
  }
}

class Router extends glue.Router {
  override choose(type: string, text: string, options: string, figures: Float64Array): string {
    return super.choose(type, utf8(text), options, figures);
  }
}

function newInstance(): number {
  const [high = 0, low = 0] = crypto.getRandomValues(new Uint32Array(2));
  return (high >>> 11) * 2 ** 32 + low;
}

let loading: Promise<void> | undefined;

/** Loads the WebAssembly module, by default from beside this script. A later call waits for the first. */
export function init(source?: ModuleSource | Promise<ModuleSource>): Promise<void> {
  loading ??= load(source).catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

async function load(given: ModuleSource | Promise<ModuleSource> | undefined): Promise<void> {
  // Bundlers recognise this expression, and copy the file.
  const source = (await given) ?? new URL(MODULE_FILE, import.meta.url);
  // Node's `fetch` reads no files.
  const isFile = source instanceof URL && source.protocol === "file:";
  const bytes = isFile ? globalThis.process?.getBuiltinModule?.("node:fs").readFileSync(source) : undefined;
  await loadGlue({ module_or_path: bytes ?? source });
  install({ ...glue, Colony, Router, newInstance } as unknown as Engine);
}
