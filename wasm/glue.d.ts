// What wasm-bindgen writes for `src/lib.rs`. The build points "#glue" at it.

import type { Engine } from "../node/src/engine.js";

export class Colony {
  submit(now: number, text: unknown, options: string): number;
  input(now: number, kind: number, subject: number, text: unknown, details: string): void;
}

export const Router: Engine["Router"];
export const command: Engine["command"];
export default function load(options: { module_or_path: unknown }): Promise<unknown>;
