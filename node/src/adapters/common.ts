// What the adapters share. They import no SDK, and name only the parts of one that they use.

import { messageOf } from "../errors.js";
import { ModelError } from "../failure.js";
import type { Message, Request, Tool, ToolCall } from "../generated/types.js";
import { SHORTEST_KEY } from "../keys.js";
import type { Reply } from "../model.js";

export type Body = Record<string, unknown>;
export type Pieces = AsyncGenerator<string | Reply, void>;

/** The colony retries and keeps the time, so the SDK must do neither. */
export function requestOptions(signal: AbortSignal): object {
  return { signal, maxRetries: 0, timeout: 2 ** 31 - 1 };
}

/** Fields that budgets and parsing rely on, which no extras replace. */
const OWN = /^(model|messages|system|stream|stream_options|max_tokens|max_completion_tokens|n)$/;

/** The fields that the task's extras add to a request in `protocol`. */
export function extrasOf(request: Request, protocol: string): Body {
  const fields = Object.entries(request.extras?.fields?.[protocol] ?? {});
  return Object.fromEntries(fields.filter(([name]) => !OWN.test(name)));
}

export function parametersOf(tool: Tool): unknown {
  return tool.parameters ?? { type: "object", properties: {} };
}

export function argumentsOf(call: ToolCall): unknown {
  try {
    const value: unknown = JSON.parse(call.arguments);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}

/** What `model` left with a turn. After a failover, another model's signatures would be refused. */
export function replayOf<T>(message: Message, model: string): Partial<T> {
  const replay = message.replay as (T & { model?: string }) | undefined;
  return replay?.model === model ? replay : {};
}

export function unfinished(cause?: unknown): ModelError {
  return new ModelError(
    "interrupted",
    "the stream ended before the model had finished",
    cause ? { cause } : {},
  );
}

/** An error that came after HTTP 200, in the form in which the SDKs throw one. */
export function errorInReply(error: unknown): Error {
  return Object.assign(new Error(messageOf(error)), { status: 200, error });
}

/** Removes `keys` from an error and all that it holds, since some providers quote the key that they refuse. */
export function scrub<T>(error: T, keys: unknown[], depth = 5): T {
  if (typeof error === "string") {
    const secrets = keys.filter((key) => typeof key === "string" && key.length >= SHORTEST_KEY) as string[];
    return secrets.reduce((text, key) => text.replaceAll(key, "[key]"), error as string) as T;
  }
  if (typeof error !== "object" || error === null || depth === 0) return error;
  for (const name of Object.getOwnPropertyNames(error)) {
    const value: unknown = Reflect.get(error, name);
    const clean = scrub(value, keys, depth - 1);
    if (!Object.is(clean, value)) Reflect.set(error, name, clean);
  }
  return error;
}

/** Parameters that some models refuse, and that a request can do without. */
const OPTIONAL = ["max_tokens", "temperature", "stream_options", "response_format", "output_config"];

/** Remembers which parameters one model refuses. */
export class Quirks {
  readonly #refused = new Set<string>();

  /** Sends `body`, and again without each parameter that is refused. */
  async send<T>(body: Body, post: (body: Body) => PromiseLike<T>): Promise<T> {
    for (const name of this.#refused) leaveOut(body, name);
    for (;;) {
      try {
        return await post(body);
      } catch (error) {
        const complaint = messageOf(error);
        // Some servers name both limits when either is too large, and others ignore the newer one.
        const isRenamed = complaint.includes("max_completion_tokens") && complaint.includes("support");
        const blamed = OPTIONAL.find(
          (name) =>
            body[name] !== undefined && complaint.includes(name) && (name !== "max_tokens" || isRenamed),
        );
        if (!blamed || ![400, 422].includes((error as { status: number }).status)) throw error;
        leaveOut(body, blamed);
        // A complaint about this task's value says nothing of the next task's.
        if (!/invalid schema|\.schema|range|less than|between/i.test(complaint)) this.#refused.add(blamed);
      }
    }
  }
}

/** Budgets rely on the token limit, so that only changes its name. */
function leaveOut(body: Body, name: string): void {
  if (name === "max_tokens") body.max_completion_tokens ??= body.max_tokens;
  delete body[name];
}
