// What wasm-bindgen writes for `src/lib.rs`. The build points "#glue" at it.

import type { Engine } from "../node/src/engine.js";

export class Colony {
  input(batch: Uint8Array): void;
  drain(batch: Uint8Array, figures: Float64Array): string;
}

export class Router {
  choose(type: string, text: unknown, options: string, figures: Float64Array): string;
}

export const command: Engine["command"];
export default function load(options: { module_or_path: unknown }): Promise<unknown>;
