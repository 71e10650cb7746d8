// What every build exports.

export { Colony, type ColonyOptions } from "./colony.js";
export { HolobiontError } from "./errors.js";
export { ModelError } from "./failure.js";
export type { Saved } from "./files.js";
export type * from "./generated/types.js";
export { builtInSpecies, explain } from "./library.js";
export {
  type AdapterSettings,
  type Context,
  Model,
  type ModelFunction,
  type ModelSettings,
  type Models,
  type Reply,
} from "./model.js";
export type { KeyValueStore } from "./remote.js";
export { type Feedback, type Query, Router, type RouterOptions } from "./router.js";
export type { JsonSchema, Schema, StandardSchema } from "./schema.js";
export type { AnswerStream, StreamOptions } from "./stream.js";
export {
  type Check,
  type Functions,
  type HostFunction,
  type Result,
  type RunOptions,
  type Task,
  type Tool,
  tool,
} from "./task.js";
