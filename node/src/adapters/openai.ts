// Chat completions through an `openai` client, for OpenAI and for the servers that copy it.

import { expect } from "../convert.js";
import { ModelError } from "../failure.js";
import type { Message, Request, Stop, ToolCall } from "../generated/types.js";
import type { ModelFunction, Reply } from "../model.js";
import * as common from "./common.js";

export interface OpenAIClient {
  apiKey?: unknown;
  baseURL?: string;
  chat: { completions: { create(body: never, options: never): PromiseLike<unknown> } };
}

/** A whole message, or a piece of one. */
interface Delta {
  content?: string | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  tool_calls?: {
    index?: number;
    id?: string;
    function?: { name?: string; arguments?: string };
    extra_content?: unknown;
  }[];
}

interface Completion {
  error?: unknown;
  choices?: { message?: Delta; delta?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number };
  };
}

/** What some providers want back with a turn that asked for tools. */
interface Replay {
  reasoning: Record<string, string>;
  extra_content: unknown[];
}

const STOPS: Record<string, Stop> = { length: "length", content_filter: "refusal" };

export function openai(client: OpenAIClient, model: string, extra: common.Body): ModelFunction {
  expect(client?.chat?.completions?.create, "function", "client.chat.completions.create", "invalid_config");
  expect(model, "string", "model", "invalid_config");
  // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer.
  const limit = client.baseURL?.includes("//api.openai.com") ? "max_completion_tokens" : "max_tokens";
  const quirks = new common.Quirks();
  return async function* (request, { signal }) {
    try {
      const body = {
        ...bodyOf(request, model),
        ...extra,
        ...common.extrasOf(request, "openai"),
        [limit]: request.maxTokens,
        stream: request.stream,
      };
      const response = await quirks.send(body, (body) =>
        client.chat.completions.create(body as never, common.requestOptions(signal) as never),
      );
      yield* read((request.stream ? response : [response]) as AsyncIterable<Completion>, model);
    } catch (error) {
      throw common.scrub(error, [client.apiKey]);
    }
  };
}

function bodyOf(request: Request, model: string): common.Body {
  const { system, tools, output } = request;
  const functions = tools.map((tool) => ({
    type: "function",
    function: { ...tool, parameters: common.parametersOf(tool) },
  }));
  return {
    model,
    messages: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...request.messages.map((message) => turn(message, model)),
    ],
    temperature: request.temperature ?? undefined,
    stream_options: request.stream ? { include_usage: true } : undefined,
    tools: tools.length > 0 ? functions : undefined,
    // Not `strict`, which refuses a schema with an optional property.
    response_format: output
      ? { type: "json_schema", json_schema: { name: "answer", schema: output } }
      : undefined,
  };
}

function turn(message: Message, model: string): object {
  const { role, content, native } = message;
  if (native?.openai) return native.openai;
  if (role === "tool") {
    // The protocol has no flag for a tool that failed.
    return {
      role,
      tool_call_id: message.toolCallId,
      content: message.isError ? `Error: ${content}` : content,
    };
  }
  const replay = common.replayOf<Replay>(message, model);
  const calls = message.toolCalls?.map(({ id, ...call }, position) => ({
    id,
    type: "function",
    function: call,
    extra_content: replay.extra_content?.[position] ?? undefined,
  }));
  return { ...replay.reasoning, role, content, tool_calls: calls };
}

async function* read(completions: AsyncIterable<Completion>, model: string): common.Pieces {
  const calls = new Map<number | string, ToolCall & { extra?: unknown }>();
  const reasoning: Replay["reasoning"] = {};
  let stop: Stop | undefined;
  let hasRefused = false;
  for await (const completion of completions) {
    if (completion?.error) throw common.errorInReply(completion.error);
    if (completion?.usage) yield usageOf(completion.usage);
    const choice = completion?.choices?.[0];
    const delta = choice?.message ?? choice?.delta ?? {};
    if (choice?.finish_reason === "error")
      throw new ModelError("interrupted", "the provider broke the reply off");
    if (choice?.finish_reason || choice?.message) stop = STOPS[choice.finish_reason ?? ""] ?? "end";
    hasRefused ||= Boolean(delta.refusal);
    const text = delta.content || delta.refusal;
    if (text) yield text;
    for (const name of ["reasoning", "reasoning_content"] as const) {
      if (delta[name]) reasoning[name] = (reasoning[name] ?? "") + delta[name];
    }
    for (const part of delta.tool_calls ?? []) {
      const place = choice?.message ? calls.size : (part.index ?? part.id ?? [...calls.keys()].at(-1) ?? 0);
      const call = calls.get(place) ?? { id: "", name: "", arguments: "" };
      call.id ||= part.id ?? "";
      call.name ||= part.function?.name ?? "";
      call.arguments += part.function?.arguments ?? "";
      call.extra ??= part.extra_content;
      calls.set(place, call);
    }
  }
  if (!stop) throw common.unfinished();
  if (hasRefused) stop = "refusal";
  if (calls.size === 0) return yield { stop };
  yield {
    stop: stop === "end" ? "tool_calls" : stop,
    toolCalls: Array.from(calls.values(), ({ extra: _, ...call }) => call),
    replay: { model, reasoning, extra_content: Array.from(calls.values(), (call) => call.extra ?? null) },
  };
}

function usageOf(usage: NonNullable<Completion["usage"]>): Reply {
  const cachedTokens = usage.prompt_tokens_details?.cached_tokens;
  return { inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens, cachedTokens };
}
