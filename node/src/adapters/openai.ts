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
  content?: string | { type?: string; text?: string }[] | null;
  refusal?: string | null;
  reasoning?: string | null;
  reasoning_content?: string | null;
  reasoning_details?: unknown[] | null;
  tool_calls?: Fragment[];
}

/** A tool call, or a piece of one. */
interface Fragment {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: string | object };
  extra_content?: unknown;
}

type Call = ToolCall & Pick<Fragment, "index" | "extra_content">;

interface Completion {
  error?: unknown;
  choices?: { message?: Delta; delta?: Delta; finish_reason?: string | null }[];
  usage?: {
    prompt_tokens?: number;
    completion_tokens?: number;
    total_tokens?: number;
    prompt_cache_hit_tokens?: number;
    prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  };
}

/** What some providers want back with a turn that asked for tools. */
interface Replay {
  reasoning: Pick<Delta, "reasoning" | "reasoning_content" | "reasoning_details">;
  extra_content: unknown[];
}

const STOPS: Record<string, Stop> = { length: "length", model_length: "length", content_filter: "refusal" };
const BREAKS = ["error", "abort", "insufficient_system_resource"];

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
  const calls: Call[] = [];
  const reasoning: Replay["reasoning"] = {};
  let stop: Stop | undefined;
  let hasRefused = false;
  for await (const completion of completions) {
    if (completion?.error) throw common.errorInReply(completion.error);
    if (completion?.usage) yield usageOf(completion.usage);
    const choice = completion?.choices?.[0];
    const delta = choice?.message ?? choice?.delta ?? {};
    const reason = choice?.finish_reason ?? "";
    if (BREAKS.includes(reason))
      throw new ModelError("interrupted", `the provider broke off the reply (${reason})`);
    if (reason || choice?.message) stop = STOPS[reason] ?? "end";
    hasRefused ||= Boolean(delta.refusal);
    const text = textOf(delta) || delta.refusal;
    if (text) yield text;
    for (const name of ["reasoning", "reasoning_content"] as const) {
      if (delta[name]) reasoning[name] = (reasoning[name] ?? "") + delta[name];
    }
    for (const detail of delta.reasoning_details ?? []) {
      reasoning.reasoning_details ??= [];
      reasoning.reasoning_details.push(detail);
    }
    for (const fragment of delta.tool_calls ?? []) {
      const earlier = choice?.message ? undefined : continuedBy(fragment, calls);
      const call = earlier ?? { index: fragment.index, id: "", name: "", arguments: "" };
      const written = fragment.function?.arguments ?? "";
      call.id ||= fragment.id ?? "";
      call.name ||= fragment.function?.name ?? "";
      call.arguments += typeof written === "string" ? written : JSON.stringify(written);
      call.extra_content ??= fragment.extra_content;
      if (!earlier) calls.push(call);
    }
  }
  if (!stop) throw common.unfinished();
  if (hasRefused) stop = "refusal";
  if (calls.length === 0) return yield { stop };
  yield {
    stop: stop === "end" ? "tool_calls" : stop,
    toolCalls: calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments })),
    replay: { model, reasoning, extra_content: calls.map((call) => call.extra_content ?? null) },
  };
}

function textOf({ content }: Delta): string | null | undefined {
  if (!Array.isArray(content)) return content;
  return content.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** The call that a streamed fragment continues. Some servers give every call the same index, or none. */
function continuedBy({ index, id, function: given }: Fragment, calls: Call[]): Call | undefined {
  const call = calls.findLast((call) => call.index === index);
  const isAnother = given?.name && call?.name && (id ? id !== call.id : index == null);
  return isAnother ? undefined : call;
}

function usageOf(usage: NonNullable<Completion["usage"]>): Reply {
  const { prompt_tokens: inputTokens, completion_tokens: written, prompt_tokens_details: details } = usage;
  // Some servers count reasoning in the total alone.
  const rest = inputTokens == null ? 0 : (usage.total_tokens ?? 0) - inputTokens;
  return {
    inputTokens,
    outputTokens: rest > (written ?? 0) ? rest : written,
    cachedTokens: details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWriteTokens: details?.cache_write_tokens,
  };
}
