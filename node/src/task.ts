// What a caller asks of a colony, and what comes back.

import { encode, encodeFields, expect } from "./convert.js";
import { Input } from "./engine.js";
import { HolobiontError } from "./errors.js";
import type * as core from "./generated/types.js";
import type { Awaitable, Context } from "./model.js";
import { jsonSchema, type Schema } from "./schema.js";

/** Scores an answer from 0 to 1. */
export type Check = (task: Task, answer: string, context: Context) => Awaitable<number | boolean>;

/** A function that a model may ask for. */
export interface Tool<Arguments = unknown> {
  /** What it does, for the model to read. */
  description?: string;
  /** Left out, it takes none. */
  parameters?: Schema<Arguments>;
  /** The model reads what it returns, as JSON unless that is a string, or the message of what it throws. */
  execute(args: Arguments, context: Context): unknown;
}

/** What a card or a workflow may name. It gives text, anything else as JSON, or nothing to leave the task to a model. */
export type HostFunction = (call: core.FunctionCall, context: Context) => unknown;
export type Functions = Readonly<Record<string, HostFunction>>;

export async function runFunction(
  functions: Functions,
  call: core.FunctionCall,
  context: Context,
): Promise<string> {
  const run = Object.hasOwn(functions, call.name) && functions[call.name];
  if (!run) throw new Error(`\`functions\` has none named ${JSON.stringify(call.name)}`);
  const result = (await run(call, context)) ?? "";
  return typeof result === "string" ? result : JSON.stringify(result);
}

/** Lets TypeScript infer a tool's arguments from its `parameters`. */
export function tool<Arguments = Record<string, unknown>>(definition: Tool<Arguments>): Tool<Arguments> {
  return definition;
}

type Converted = "text" | "tools" | "output" | "check" | "stream" | "restartStream" | "embedding";

/** All that can be said of a task beside its text. */
export interface RunOptions<Output = unknown> extends Omit<core.Task, Converted> {
  /** By name. Only the call that gives the answer is offered them. With `returnToolCalls`, none needs `execute`. */
  tools?: Record<string, Tool | Omit<Tool, "execute">>;
  /** What the answer must fit. It comes back parsed, as the result's `output`. */
  output?: Schema<Output>;
  /** Takes the place of the colony's check. `null` is none. */
  check?: Check | null;
  /** The host's own embedding of the text. */
  embedding?: readonly number[] | Float32Array | Float64Array;
  /** Cancels the task. */
  signal?: AbortSignal;
}

/** A task as it was given. */
export interface Task extends RunOptions {
  /** Its text or, if it has only `messages`, the user's last. */
  text: string;
}

/** How a task ended. */
export interface Result<Output = unknown> extends core.Outcome {
  /** The answer as the task's `output` schema parsed it. It is missing only with `stopped`. */
  output?: Output;
  /** Why the answer is missing, unfinished or unscored. `cause` is what a callback threw, if one did. */
  stopped: (core.ErrorInfo & { cause?: unknown }) | null;
  /** What the models' functions threw, in order, even if a later call answered. It is not enumerable. */
  readonly errors: readonly unknown[];
}

/** The fields of a task that the driver sets. */
export type Mode = Pick<core.Task, "stream" | "restartStream">;

/** What crosses of a task beside its text. */
export interface Submission {
  /** Each turn's kind, then its text. */
  turns: readonly (Input | string)[];
  /** The rest, as the core's JSON. */
  options: string;
}

/** The options that do not cross as they are. */
const CONVERTED = new Set(["messages", "tools", "output", "check", "signal", "stream", "restartStream"]);

export function encodeTask(options: RunOptions, isChecked: boolean, mode: Mode | undefined): Submission {
  const { messages, tools, output, signal } = options;
  if (signal != null && typeof signal.addEventListener !== "function") {
    throw new HolobiontError(
      "invalid_task",
      "`signal` must be an AbortSignal, such as a controller's `signal`",
    );
  }
  const hasTurns = Array.isArray(messages);
  let json = encodeFields(options, "Task", "invalid_task", CONVERTED);
  if (isChecked) json += `${json && ","}"check":true`;
  if (mode || tools != null || output != null || (messages !== undefined && !hasTurns)) {
    const converted = {
      ...mode,
      messages: hasTurns ? undefined : messages,
      tools: tools == null ? undefined : describeTools(tools, options.returnToolCalls),
      output: output == null ? undefined : jsonSchema(output, "output"),
    };
    json += `${json && ","}${encodeFields(converted, "Task", "invalid_task")}`;
  }
  return { turns: hasTurns ? encodeTurns(messages) : [], options: json && `{${json}}` };
}

function encodeTurns(messages: readonly core.Message[]): Submission["turns"] {
  const turns = [];
  for (let at = 0; at < messages.length; at++) {
    const turn = messages[at];
    const isWords = typeof turn?.content === "string" && countFields(turn) === 2;
    if (isWords && turn.role === "user") turns.push(Input.UserTurn, turn.content as string);
    else if (isWords && turn.role === "assistant") turns.push(Input.AssistantTurn, turn.content as string);
    else turns.push(Input.OtherTurn, encode(turn, "Message", "invalid_task", ["messages", at]));
  }
  return turns;
}

function countFields(record: object): number {
  let count = 0;
  for (const _ in record) count++;
  return count;
}

function describeTools(tools: NonNullable<RunOptions["tools"]>, areHandedBack = false): core.Tool[] {
  expect(tools, "object", "tools", "invalid_task");
  return Object.entries(tools).map(([name, tool]) => {
    if (areHandedBack) expect(tool, "object", `tools.${name}`, "invalid_task");
    else expect((tool as Tool)?.execute, "function", `tools.${name}.execute`, "invalid_task");
    const stray = Object.keys(tool).find((key) => /schema$/i.test(key));
    if (stray) throw new HolobiontError("invalid_task", `\`tools.${name}.${stray}\`: name it \`parameters\``);
    const parameters = tool.parameters && jsonSchema(tool.parameters, `tools.${name}.parameters`);
    return { name, description: tool.description ?? "", parameters };
  });
}
