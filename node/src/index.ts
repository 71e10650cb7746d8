// The entry point for Node.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Engine, install } from "./engine.js";

export * from "./api.js";
export * from "./stages/api.js";

const platform = `${process.platform}-${process.arch}`;
const addon = join(__dirname, `holobiont.${platform}.node`);
if (!existsSync(addon)) {
  throw new Error(`this copy of Holobiont has no addon for ${platform}: import "holobiont/wasm" instead`);
}
install(require(addon) as Engine);
