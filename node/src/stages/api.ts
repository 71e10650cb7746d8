// What the Node build and the full WebAssembly build export beside the colony.

export { type ContemplateOptions, Intuition, type IntuitionOptions, type Teachers } from "./intuition.js";
export { Knowledge, type QuestionOptions } from "./knowledge.js";
export { Memory } from "./memory.js";
