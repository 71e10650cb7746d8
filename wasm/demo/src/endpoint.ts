// A model behind an OpenAI-compatible endpoint. The key lives in a closure, and goes only into a header.

import { Model, ModelError, type ModelFunction } from "holobiont/wasm";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** The address of chat completions, from a base address or from itself. Throws if `key` is not safe there. */
export function completionsUrl(address: string, key: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error("The address must start with https:// or http://.");
  }
  if (url.username || url.password) throw new Error("Put the key in its own field, not in the address.");
  if (key && url.protocol === "http:" && !LOOPBACK.test(url.hostname)) {
    throw new Error("Plain http would expose your key on the way. Use an https address.");
  }
  if (!/^[!-~]*$/.test(key)) throw new Error("The key holds a space or a character that no key has.");
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, "/chat/completions");
  return url;
}

export function endpointModel(url: URL, key: string, model: string): ModelFunction {
  async function create(body: object, { signal }: { signal: AbortSignal }): Promise<unknown> {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify(body),
      credentials: "omit",
      redirect: "error",
      signal,
    }).catch((error) => {
      if (signal.aborted) throw error;
      const advice = "Check the address, and that the server allows calls from this page (CORS).";
      throw new ModelError("other", `${url.host} could not be reached. ${advice}`);
    });
    const { ok, status, headers } = response;
    const reply = await response.json().catch(() => undefined);
    if (ok && reply) return reply;
    if (ok) throw new ModelError("other", "the reply is not JSON. Does the address end in /v1?");
    const message = `HTTP ${status}: ${reply?.error?.message ?? response.statusText}`;
    throw Object.assign(new Error(message), { status, headers, error: reply?.error });
  }
  // The adapter takes `apiKey` out of any error that quotes it.
  return Model.openai({ apiKey: key, baseURL: url.href, chat: { completions: { create } } }, model).call;
}
