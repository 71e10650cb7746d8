// How a colony reaches the classes of its cards and memory, which the small build leaves out.

import type { TypeName } from "./convert.js";
import { HolobiontError } from "./errors.js";
import type { Named } from "./stages/files.js";
import type { ColonyKnowledge } from "./stages/knowledge.js";
import type { ColonyMemory } from "./stages/memory.js";
import type { Functions } from "./task.js";

/** Runs one of the colony's commands. */
export type Ask = <T>(json: string, shape?: TypeName) => Promise<T>;

interface Parts {
  Knowledge: new (ask: Ask, functions: Functions) => ColonyKnowledge;
  Memory: new (ask: Ask, persona: string | null) => ColonyMemory;
  readNamed(config: Named): void;
}

let installed: Parts | undefined;

export function installParts(given: Parts): void {
  installed = given;
}

export function parts(): Parts {
  if (installed) return installed;
  const message = 'this build has no cards, memory or personas: import "holobiont/wasm/full"';
  throw new HolobiontError("invalid_config", message);
}
