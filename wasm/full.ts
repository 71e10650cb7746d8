// The entry point for browsers and workers that also want intuition, knowledge and memory.

export * from "../node/src/stages/api.js";
export * from "./index.js";
