// A language model of the Vercel AI SDK, version 6 or 7. It is called directly, so nothing retries.

import { HolobiontError } from "../errors.js";
import type { Message, Request, Stop, ToolCall } from "../generated/types.js";
import type { ModelFunction } from "../model.js";
import * as common from "./common.js";

export interface VercelModel {
  readonly specificationVersion: "v3" | "v4";
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
  doStream(options: never): PromiseLike<unknown>;
}

interface Ending {
  finishReason: { unified: string };
  usage: {
    inputTokens: { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens: { total?: number };
  };
}

/** A part of a reply or of a stream. */
interface Part extends Partial<Ending> {
  type: string;
  id?: string;
  text?: string;
  delta?: string;
  toolCallId?: string;
  toolName?: string;
  input?: string;
  providerExecuted?: boolean;
  providerMetadata?: unknown;
  error?: unknown;
}

const STOPS: Record<string, Stop> = {
  length: "length",
  "content-filter": "refusal",
  "tool-calls": "tool_calls",
};

export function vercel(model: VercelModel, extra: common.Body): ModelFunction {
  if (!["v3", "v4"].includes(model?.specificationVersion)) {
    const message =
      '`model` must be a language model of AI SDK 6 or 7, such as `openai("…")` or `gateway("…")`';
    throw new HolobiontError("invalid_config", message);
  }
  return async function* (request, { signal }) {
    const options = { ...optionsOf(request, model.modelId), ...extra, maxOutputTokens: request.maxTokens };
    const call = { ...options, abortSignal: signal } as never;
    try {
      yield* read(await (request.stream ? streamed : whole)(model, call), model.modelId);
    } catch (error) {
      throw common.scrub(error, await keysOf(model).catch(() => []));
    }
  };
}

async function whole(model: VercelModel, call: never): Promise<Part[]> {
  const { content, finishReason, usage } = (await model.doGenerate(call)) as Ending & { content: Part[] };
  return [...content, { type: "finish", finishReason, usage }];
}

async function streamed(model: VercelModel, call: never): Promise<AsyncIterable<Part>> {
  return partsOf(((await model.doStream(call)) as { stream: ReadableStream<Part> }).stream);
}

/** The SDK has no public way to a model's key. Its own providers keep it in their headers. */
async function keysOf(model: VercelModel): Promise<string[]> {
  const headers = await (model as { config?: { headers?(): object } }).config?.headers?.();
  const secret = Object.entries(headers ?? {}).filter(([name]) => /authorization|key/i.test(name));
  return secret.map(([, value]) => String(value).replace(/^Bearer /, ""));
}

function optionsOf(request: Request, model: string): common.Body {
  const { system, messages, output } = request;
  const names = new Map(
    messages.flatMap(({ toolCalls = [] }) => toolCalls.map((call) => [call.id, call.name])),
  );
  const tools = request.tools.map((tool) => ({
    type: "function",
    name: tool.name,
    description: tool.description,
    inputSchema: common.parametersOf(tool),
  }));
  return {
    prompt: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...messages.map((message) => ({ role: message.role, content: contentOf(message, model, names) })),
    ],
    temperature: request.temperature ?? undefined,
    tools: tools.length > 0 ? tools : undefined,
    responseFormat: output ? { type: "json", name: "answer", schema: output } : undefined,
  };
}

function contentOf(message: Message, model: string, names: Map<string, string>): object[] {
  const { content, toolCallId, toolCalls = [] } = message;
  if (message.role === "tool") {
    const output = { type: message.isError ? "error-text" : "text", value: content };
    return [{ type: "tool-result", toolCallId, toolName: names.get(toolCallId ?? "") ?? "", output }];
  }
  const { thoughts = [], signed } = common.replayOf<{ thoughts: object[]; signed: unknown[] }>(
    message,
    model,
  );
  const calls = toolCalls.map((call, position) => ({
    type: "tool-call",
    toolCallId: call.id,
    toolName: call.name,
    input: common.argumentsOf(call),
    providerOptions: signed?.[position] ?? undefined,
  }));
  return [...thoughts, ...(content ? [{ type: "text", text: content }] : []), ...calls];
}

/** Not every browser can iterate over a stream. */
async function* partsOf(stream: ReadableStream<Part>): AsyncGenerator<Part> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}

async function* read(parts: AsyncIterable<Part> | Part[], model: string): common.Pieces {
  const thoughts = new Map<unknown, { type: "reasoning"; text: string; providerOptions?: unknown }>();
  const [toolCalls, signed]: [ToolCall[], unknown[]] = [[], []];
  let reason: string | undefined;
  for await (const part of parts) {
    const text = part.text ?? part.delta ?? "";
    if (part.type === "error") {
      if (!(part.error instanceof Error)) throw common.errorInReply(part.error);
      throw part.error.name === "AI_InvalidResponseDataError" ? common.unfinished(part.error) : part.error;
    }
    if (part.type === "text" || part.type === "text-delta") {
      yield text;
    } else if (/^reasoning(-start|-delta|-end)?$/.test(part.type)) {
      const before = thoughts.get(part.id ?? part);
      const providerOptions = part.providerMetadata ?? before?.providerOptions;
      thoughts.set(part.id ?? part, {
        type: "reasoning",
        text: (before?.text ?? "") + text,
        providerOptions,
      });
    } else if (part.type === "tool-call" && !part.providerExecuted) {
      toolCalls.push({ id: part.toolCallId ?? "", name: part.toolName ?? "", arguments: part.input ?? "" });
      signed.push(part.providerMetadata ?? null);
    } else if (part.type === "finish") {
      const { finishReason, usage } = part as Ending;
      const { total: inputTokens, cacheRead: cachedTokens, cacheWrite: cacheWriteTokens } = usage.inputTokens;
      yield { inputTokens, outputTokens: usage.outputTokens.total, cachedTokens, cacheWriteTokens };
      reason = finishReason.unified;
    }
  }
  if (!reason || reason === "error" || reason === "interrupted") throw common.unfinished();
  const replay = { model, thoughts: [...thoughts.values()], signed };
  yield { stop: STOPS[reason] ?? "end", ...(toolCalls.length > 0 && { toolCalls, replay }) };
}
