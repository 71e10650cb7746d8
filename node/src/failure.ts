// Describes what a model's function threw. The core decides what it means.

import { messageOf } from "./errors.js";
import type { FailureKind, FailureReport } from "./generated/types.js";

/** Thrown by a model's function to say how a call failed. Errors of the usual SDKs need no wrapping. */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly kind: FailureKind;
  /** How long to leave the model alone. */
  readonly retryAfterMs: number | undefined;

  constructor(kind: FailureKind, message: string, options: { retryAfterMs?: number; cause?: unknown } = {}) {
    super(message, options);
    this.kind = kind;
    this.retryAfterMs = options.retryAfterMs;
  }
}

type HeaderList = Headers | Record<string, unknown>;

/** The fields that errors have in OpenAI's and Anthropic's SDKs, in Vercel's, and in HTTP clients. */
interface SdkError extends Partial<Pick<ModelError, "kind" | "retryAfterMs">> {
  name?: string;
  cause?: unknown;
  status?: unknown;
  headers?: HeaderList;
  error?: { error?: unknown };
  statusCode?: unknown;
  responseHeaders?: HeaderList;
  responseBody?: unknown;
  isRetryable?: boolean;
  code?: unknown;
  response?: { status?: unknown; statusCode?: unknown; headers?: HeaderList; data?: unknown; body?: unknown };
}

/** What `fetch` says when the network fails: in Node, Chromium, Firefox and Safari. */
const NETWORK = /^(fetch failed|terminated|Failed to fetch|network error|NetworkError|Load failed)/;
/** The codes of Node's sockets and of undici. */
const DISCONNECTED =
  /^(ECONN(RESET|REFUSED)|EPIPE|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_(SOCKET|CONNECT_TIMEOUT))$/;
const TIMED_OUT = /^(ETIMEDOUT|ECONNABORTED|UND_ERR_(HEADERS|BODY)_TIMEOUT)$/;

export function describeFailure(thrown: unknown, hasStreamed: boolean): FailureReport {
  const error: SdkError = Object(thrown);
  const message = messageOf(thrown);
  if (error.name === "ModelError") {
    const delay = error.retryAfterMs ?? Number.NaN;
    return {
      message,
      kind: error.kind,
      retryAfterMs: delay >= 0 && delay < 2 ** 53 ? Math.ceil(delay) : null,
    };
  }
  const isClientError = "status" in error && "headers" in error;
  const { response } = error;
  const status =
    error.status ??
    error.statusCode ??
    response?.status ??
    response?.statusCode ??
    (isClientError && error.error ? 200 : undefined);
  const code = String(error.code ?? (error.cause as SdkError | undefined)?.code);
  // Vercel's SDK reports a broken connection under the status that it began with.
  const isBroken =
    (error.statusCode === 200 && error.cause !== undefined) || (status === 200 && DISCONNECTED.test(code));
  if (typeof status === "number" && status >= 200 && status < 600 && !isBroken) {
    return { message, http: { status, headers: headersOf(error), body: bodyOf(error) } };
  }
  if (error.name === "TimeoutError" || (isClientError && /timed out/.test(message))) {
    return { message, kind: "timeout" };
  }
  if (
    isClientError ||
    isBroken ||
    error.isRetryable ||
    DISCONNECTED.test(code) ||
    (error.name === "TypeError" && NETWORK.test(message))
  ) {
    const hadBegun = hasStreamed || isBroken || message === "terminated";
    return { message, kind: hadBegun ? "interrupted" : "unavailable" };
  }
  return TIMED_OUT.test(code) ? { message, kind: "timeout" } : { message };
}

function headersOf(error: SdkError): Record<string, string> {
  const headers = error.headers ?? error.responseHeaders ?? error.response?.headers ?? {};
  const entries = Symbol.iterator in headers ? [...(headers as Headers)] : Object.entries(headers);
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

function bodyOf({ error, responseBody, response }: SdkError): string {
  const body = responseBody ?? response?.data ?? response?.body;
  if (typeof body === "string") return body;
  if (body?.constructor === Object) return JSON.stringify(body);
  // Anthropic's SDK keeps the whole body, and OpenAI's only its `error`.
  return error ? JSON.stringify(error.error ? error : { error }) : "";
}
