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
  const { text = "" } = given as Reply;
  if (typeof text !== "string")
    throw new TypeError(`a reply's \`text\` must be a string, not ${kindOf(text)}`);
  return given as Reply;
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
  try {
    while (isWanted()) {
      const { done, value } = await pieces.next();
      if (typeof value === "string") {
        const text: string = half + value;
        half = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        write(half ? text.slice(0, -1) : text);
      } else if (value != null) {
        Object.assign(
          known,
          Object.fromEntries(Object.entries(asReply(value)).filter(([, field]) => field != null)),
        );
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
  if (!isStream(given)) return encodeReply(asReply(given), given.text);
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
