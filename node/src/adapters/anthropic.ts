// Messages through an `@anthropic-ai/sdk` client, for Anthropic and for the servers that copy it.

import { expect } from "../convert.js";
import { ModelError } from "../failure.js";
import type { Message, Request, Stop, ToolCall } from "../generated/types.js";
import type { ModelFunction, Reply } from "../model.js";
import * as common from "./common.js";

export interface AnthropicClient {
  apiKey?: unknown;
  authToken?: unknown;
  messages: { create(body: never, options: never): PromiseLike<unknown> };
}

/** A block of content, or a piece of one. */
interface Block {
  type?: string;
  text?: string;
  thinking?: string;
  signature?: string;
  partial_json?: string;
  id?: string;
  name?: string;
  input?: unknown;
}

type Usage = Partial<Record<(typeof COUNTS)[number], number | null>>;

interface Response {
  error?: unknown;
  content?: Block[];
  stop_reason?: string | null;
  usage?: Usage;
}

interface Event {
  type: string;
  index?: number;
  message?: Response;
  content_block?: Block;
  delta?: Block & Response;
  usage?: Usage;
}

const COUNTS = [
  "input_tokens",
  "output_tokens",
  "cache_read_input_tokens",
  "cache_creation_input_tokens",
] as const;
const STOPS: Record<string, Stop> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  pause_turn: "length",
  refusal: "refusal",
  tool_use: "tool_calls",
};

export function anthropic(client: AnthropicClient, model: string, extra: common.Body): ModelFunction {
  expect(client?.messages?.create, "function", "client.messages.create", "invalid_config");
  expect(model, "string", "model", "invalid_config");
  const quirks = new common.Quirks();
  return async function* (request, { signal }) {
    try {
      const response = await quirks.send(bodyOf(request, model, extra), (body) =>
        client.messages.create(body as never, common.requestOptions(signal) as never),
      );
      yield* read(
        request.stream ? (response as AsyncIterable<Event>) : asEvents(response as Response),
        model,
      );
    } catch (error) {
      throw common.scrub(error, [client.apiKey, client.authToken]);
    }
  };
}

function bodyOf(request: Request, model: string, extra: common.Body): common.Body {
  const { system, output } = request;
  const tools = request.tools.map((tool) => ({
    name: tool.name,
    description: tool.description,
    input_schema: common.parametersOf(tool),
  }));
  const format = { type: "json_schema", schema: output };
  return {
    model,
    system: system.trim() ? system : undefined,
    messages: turns(request.messages, model),
    temperature: request.temperature ?? undefined,
    tools: tools.length > 0 ? tools : undefined,
    ...extra,
    ...(output ? { output_config: { ...(extra.output_config as object), format } } : {}),
    ...common.extrasOf(request, "anthropic"),
    max_tokens: request.maxTokens,
    stream: request.stream,
  };
}

/** Joins neighbours of one role, since all the results of a round of tools must be in one turn. */
function turns(messages: Message[], model: string): object[] {
  const joined: { role: string; content: object[] }[] = [];
  for (const message of messages) {
    const [role, content] = [message.role === "assistant" ? "assistant" : "user", blocks(message, model)];
    const last = joined.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) joined.push({ role, content });
  }
  return joined;
}

function blocks(message: Message, model: string): object[] {
  const { content, toolCalls = [], native } = message;
  if (Array.isArray(native?.anthropic)) return [...native.anthropic];
  if (message.role === "tool") {
    return [{ type: "tool_result", tool_use_id: message.toolCallId, content, is_error: message.isError }];
  }
  const use = (call: ToolCall): Block => ({
    type: "tool_use",
    id: call.id,
    name: call.name,
    input: common.argumentsOf(call),
  });
  // A blank text block is refused.
  const text = content.trim() ? [{ type: "text", text: content }] : [];
  return common.replayOf<{ content: Block[] }>(message, model).content ?? [...text, ...toolCalls.map(use)];
}

function asEvents(message: Response): Event[] {
  if (message?.error) throw common.errorInReply(message.error);
  if (!message?.content) return [];
  return [
    ...message.content.map((block, index) => ({ type: "content_block_start", index, content_block: block })),
    {
      type: "message_delta",
      delta: { stop_reason: message.stop_reason ?? "end_turn" },
      usage: message.usage,
    },
  ];
}

async function* read(events: AsyncIterable<Event> | Event[], model: string): common.Pieces {
  const content = new Map<number | undefined, Block>();
  const usage: Usage = {};
  let reason: string | null | undefined;
  for await (const event of events) {
    const counted = event.usage ?? event.message?.usage;
    if (counted) {
      // Each count is a running total.
      for (const name of COUNTS) usage[name] = counted[name] ?? usage[name];
      // The first event's count of output is a placeholder, and would make a broken stream look free.
      yield usageOf(event.message ? { ...usage, output_tokens: null } : usage);
    }
    reason = event.delta?.stop_reason ?? reason;
    if (event.content_block) content.set(event.index, { ...event.content_block });
    const block = content.get(event.index);
    for (const name of ["text", "thinking", "signature", "partial_json"] as const) {
      if (block && event.delta?.[name]) block[name] = (block[name] ?? "") + event.delta[name];
    }
    const text = (event.content_block ?? event.delta)?.text;
    if (text) yield text;
  }
  if (!reason) throw common.unfinished();
  if (reason === "schema_enforcement_failed")
    throw new ModelError("interrupted", "the provider could not fit the schema");
  yield { stop: STOPS[reason] ?? "end", ...toolsOf([...content.values()], model) };
}

function toolsOf(content: Block[], model: string): Reply {
  const toolCalls: ToolCall[] = [];
  const replayed = content.map(({ partial_json: json, ...block }) => {
    if (block.input === undefined) return block;
    const call = {
      id: block.id ?? "",
      name: block.name ?? "",
      arguments: json ?? JSON.stringify(block.input),
    };
    if (block.type === "tool_use") toolCalls.push(call);
    return { ...block, input: common.argumentsOf(call) };
  });
  // Thinking blocks must come back untouched and in order.
  const kept = replayed.filter((block) => block.type !== "text" || block.text?.trim());
  return toolCalls.length > 0 ? { toolCalls, replay: { model, content: kept } } : {};
}

function usageOf(usage: Usage): Reply {
  const cachedTokens = usage.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
  const inputTokens =
    usage.input_tokens == null ? null : usage.input_tokens + cachedTokens + cacheWriteTokens;
  return { inputTokens, outputTokens: usage.output_tokens, cachedTokens, cacheWriteTokens };
}
