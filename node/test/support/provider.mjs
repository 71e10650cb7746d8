// A provider that says what a test tells it to, in either protocol, and the real SDKs in front of it.

import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { listen } from "./stores.mjs";

export const SDKS = {
  openai: (Model, url, apiKey, settings) =>
    Model.openai(new OpenAI({ baseURL: `${url}/v1`, apiKey }), "m", settings),
  anthropic: (Model, url, apiKey, settings) =>
    Model.anthropic(new Anthropic({ baseURL: url, apiKey }), "m", settings),
  vercel(Model, url, apiKey, settings) {
    const options = {
      name: "test",
      baseURL: `${url}/v1`,
      apiKey,
      includeUsage: true,
      supportsStructuredOutputs: true,
    };
    return Model.vercel(createOpenAICompatible(options)("m"), settings);
  },
};

/** `script` gives `{ status, headers, error }`, or `{ pieces, tools, finish, end }`, or nothing to hang. */
export async function provider(t, script) {
  const seen = { bodies: [], closed: 0 };
  seen.url = await listen(t, async (request, response) => {
    const body = await json(request);
    response.on("close", () => seen.closed++);
    const act = script(body, seen.bodies.push(body) - 1);
    if (!act) return;
    const type = body.stream && !act.status ? "text/event-stream" : "application/json";
    response.writeHead(act.status ?? 200, { "content-type": type, ...act.headers });
    if (act.status) return response.end(JSON.stringify({ type: "error", error: act.error }));
    const { whole, events, ending } = (request.url.endsWith("/messages") ? messages : completions)(act);
    if (!body.stream) return response.end(JSON.stringify(whole));
    const error = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    for (const event of [...events, ...({ error: [error], early: [] }[act.end] ?? ending)]) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  return seen;
}

// Each reports 3 fresh tokens and 1,000 from the cache, twice in a stream, and has a field that is new.

function completions({ pieces = [], tools = [], finish = "stop" }) {
  const usage = { prompt_tokens: 1003, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 1000 } };
  const calls = tools.map(([id, name, text], index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: text },
  }));
  const message = { role: "assistant", content: pieces.join(""), tool_calls: calls, reasoning_content: "hm" };
  const chunk = (delta) => ({ choices: [{ index: 0, delta }], novel: 1 });
  const fragments = ({ function: { name, arguments: text }, ...call }) => [
    chunk({ tool_calls: [{ ...call, function: { name, arguments: text.slice(0, 3) } }] }),
    chunk({ tool_calls: [{ index: call.index, function: { arguments: text.slice(3) } }] }),
  ];
  return {
    whole: { choices: [{ index: 0, message, finish_reason: finish }], usage, novel: 1 },
    events: [
      chunk({ reasoning_content: "hm" }),
      ...pieces.map((content) => chunk({ content })),
      ...calls.flatMap(fragments),
    ],
    ending: [
      { choices: [{ index: 0, delta: {}, finish_reason: finish }], usage },
      { choices: [], usage },
    ],
  };
}

function messages({ pieces = [], tools = [], finish = "stop" }) {
  const usage = { input_tokens: 3, cache_read_input_tokens: 1000, output_tokens: 5 };
  const reason = { stop: "end_turn", length: "max_tokens", tool_calls: "tool_use" }[finish] ?? finish;
  const thinking = { type: "thinking", thinking: "hm", signature: "signed" };
  const uses = tools.map(([id, name, text]) => ({
    type: "tool_use",
    id,
    name,
    input: JSON.parse(text || "{}"),
  }));
  const block = (index, start, deltas) => [
    { type: "content_block_start", index, content_block: start },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const halves = (text) =>
    [text.slice(0, 3), text.slice(3)].map((part) => ({ type: "input_json_delta", partial_json: part }));
  return {
    whole: {
      content: [thinking, { type: "text", text: pieces.join("") }, ...uses],
      stop_reason: reason,
      usage,
      novel: 1,
    },
    events: [
      { type: "message_start", message: { content: [], usage: { ...usage, output_tokens: 1 }, novel: 1 } },
      ...block(0, { type: "thinking", thinking: "" }, [
        { type: "thinking_delta", thinking: "hm" },
        { type: "signature_delta", signature: "signed" },
      ]),
      ...block(
        1,
        { type: "text", text: "" },
        pieces.map((text) => ({ type: "text_delta", text })),
      ),
      ...uses.flatMap((use, at) => block(2 + at, { ...use, input: {} }, halves(tools[at][2]))),
    ],
    ending: [{ type: "message_delta", delta: { stop_reason: reason }, usage }, { type: "message_stop" }],
  };
}
