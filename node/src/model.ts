import { type AnthropicClient, anthropic } from "./adapters/anthropic.js";
import { type OpenAIClient, openai } from "./adapters/openai.js";
import { type VercelModel, vercel } from "./adapters/vercel.js";
import { expect } from "./convert.js";
import type * as core from "./generated/types.js";

export type Awaitable<T> = T | PromiseLike<T>;

/** What a model, a check or a tool is given beside its input. */
export interface Context {
  /** Aborted when the work is no longer wanted: its task was cancelled, or its time is up. */
  readonly signal: AbortSignal;
}

/** What a model answered. Token counts that are left out are estimated, and marked so. */
export interface Reply extends Omit<core.Reply, "usage" | "text" | "toolCalls">, core.Usage {
  /** The whole text or, if it is yielded, the next piece. */
  text?: string | null;
  /** The tools that it asks for, with their arguments as JSON or as an object. */
  toolCalls?: (Omit<core.ToolCall, "arguments"> & { arguments: string | object })[] | null;
}

/**
 * Makes one call, without retries. To stream, be an async generator: yield pieces of text, and yield or
 * return a `Reply` with the rest. Yielded `text` adds up; any other field replaces an earlier one.
 */
export type ModelFunction = (
  request: core.Request,
  context: Context,
) => Awaitable<string | Reply | AsyncIterable<string | Reply, unknown>>;

/** A model's prices and limits. */
export type ModelSettings = Omit<core.Model, "name">;

/** The settings of a model behind an SDK. */
export interface AdapterSettings extends ModelSettings {
  /** Joins each request: fields of its body or, for Vercel's SDK, call options such as `providerOptions`. */
  extra?: Record<string, unknown>;
}

/** A function that calls a model, with what the colony should know of that model. */
export class Model {
  readonly call: ModelFunction;
  readonly settings: Readonly<ModelSettings>;

  constructor(call: ModelFunction, settings: ModelSettings = {}) {
    expect(call, "function", "call", "invalid_config");
    expect(settings, "object", "settings", "invalid_config");
    this.call = call;
    this.settings = { ...settings };
  }

  /** A model behind a client of the `openai` package. */
  static openai(
    client: OpenAIClient,
    model: string,
    { extra = {}, ...settings }: AdapterSettings = {},
  ): Model {
    return new Model(openai(client, model, extra), { protocol: "openai", ...settings });
  }

  /** A model behind a client of `@anthropic-ai/sdk`. */
  static anthropic(
    client: AnthropicClient,
    model: string,
    { extra = {}, ...settings }: AdapterSettings = {},
  ): Model {
    return new Model(anthropic(client, model, extra), { protocol: "anthropic", ...settings });
  }

  /** A language model of the Vercel AI SDK. */
  static vercel(model: VercelModel, { extra = {}, ...settings }: AdapterSettings = {}): Model {
    return new Model(vercel(model, extra), settings);
  }
}

/** By name. A bare function is an unpriced model. The first answers until there is a signal of quality. */
export type Models = Record<string, Model | ModelFunction>;

/** The functions by name, and the core's list of models. */
export function splitModels(models: Models): [Map<string, ModelFunction>, core.Model[]] {
  expect(models, "object", "models", "invalid_config");
  const calls = new Map<string, ModelFunction>();
  const settings = Object.entries(models).map(([name, model]) => {
    const call = typeof model === "function" ? model : (model?.call ?? model);
    expect(call, "function", `models.${name}`, "invalid_config");
    calls.set(name.toWellFormed(), call);
    return typeof model === "function" ? { name } : { ...model.settings, name };
  });
  return [calls, settings];
}
