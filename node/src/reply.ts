// Reads what a model's function gives.

import { encode, isRecord, kindOf } from "./convert.js";
import type { Request, Usage } from "./generated/types.js";
import type { Context, ModelFunction, Reply } from "./model.js";

export function isStream(given: unknown): given is AsyncIterable<unknown> {
  return typeof given === "object" && given !== null && Symbol.asyncIterator in given;
}

export function asReply(given: unknown): Reply {
  if (!isRecord(given)) {
    throw new TypeError(`a model must give a string, a reply or an async iterable, not ${kindOf(given)}`);
  }
  const reply: Reply = {};
  for (const name of Object.keys(given))
    if (given[name] != null) reply[name as "text"] = given[name] as string;
  const { text = "", toolCalls } = reply;
  if (typeof text !== "string")
    throw new TypeError(`a reply's \`text\` must be a string, not ${kindOf(text)}`);
  if (Array.isArray(toolCalls)) {
    reply.toolCalls = toolCalls.map((call) =>
      isRecord(call?.arguments) ? { ...call, arguments: JSON.stringify(call.arguments) } : call,
    );
  }
  return reply;
}

export function usageOf({ inputTokens, outputTokens, cachedTokens, cacheWriteTokens }: Reply): Usage {
  return {
    inputTokens,
    outputTokens,
    cachedTokens: cachedTokens ?? undefined,
    cacheWriteTokens: cacheWriteTokens ?? undefined,
  };
}

/** As the core's JSON, with `text` in the place of its own. */
export function encodeReply(reply: Reply, text?: string): string {
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens, ...rest } = reply;
  return encode({ usage: usageOf(reply), ...rest, text }, "Reply", "invalid_value");
}

/** Hands on a stream's text until it ends or `isWanted` no longer holds, and puts all else into `known`. */
export async function readStream(
  stream: AsyncIterable<unknown>,
  known: Reply,
  write: (text: string) => void,
  isWanted: () => boolean,
): Promise<void> {
  const pieces = stream[Symbol.asyncIterator]();
  // The core takes whole characters, and a piece may end inside one.
  let half = "";
  let [written, hasStrings, count] = ["", false, 0];
  const add = (piece: string): void => {
    const text = half + piece;
    half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
    written += piece;
    count++;
    write(half ? text.slice(0, -1) : text);
  };
  // A reply that repeats all the text so far sums the stream up, unless more text follows.
  let summary = "";
  try {
    while (isWanted()) {
      const { done, value } = await pieces.next();
      const isString = typeof value === "string";
      const { text, ...rest }: Reply = isString ? { text: value } : asReply(value ?? {});
      Object.assign(known, rest);
      if (text && done && !isString) {
        known.text = text;
      } else if (text) {
        if (summary) add(summary);
        summary = !isString && (hasStrings || count > 1) && text === written ? text : "";
        if (!summary) add(text);
        hasStrings ||= isString;
      }
      if (done) return;
    }
  } finally {
    await pieces.return?.();
  }
}

/** Calls a model outside a colony, and returns its reply as the core's JSON. */
export async function callOnce(model: ModelFunction, request: Request, context: Context): Promise<string> {
  const given = await model(request, context);
  if (typeof given === "string") return encodeReply({}, given);
  if (!isStream(given)) return encodeReply(asReply(given), given.text ?? undefined);
  const [known, pieces]: [Reply, string[]] = [{}, []];
  // Far more pieces than tokens means a model that ignores its limit.
  await readStream(
    given,
    known,
    (text) => pieces.push(text),
    () => !context.signal.aborted && pieces.length < 100 * request.maxTokens,
  );
  return encodeReply(known, known.text || pieces.join(""));
}
