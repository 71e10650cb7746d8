// What the Node build and the full WebAssembly build export beside the colony.

import { installParts } from "../parts.js";
import { readNamed } from "./files.js";
import { ColonyKnowledge } from "./knowledge.js";
import { ColonyMemory } from "./memory.js";

export { compare, type OutcomeRow, type RecordedOutcome } from "./compare.js";
export { type ContemplateOptions, Intuition, type IntuitionOptions, type Teachers } from "./intuition.js";
export { type ColonyKnowledge, Knowledge, type QuestionOptions } from "./knowledge.js";
export { type ColonyMemory, Memory } from "./memory.js";

installParts({ Knowledge: ColonyKnowledge, Memory: ColonyMemory, readNamed });
