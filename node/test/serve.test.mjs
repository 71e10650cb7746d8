// The official SDKs, unchanged, against `holobiont serve` with llama.cpp's server behind it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { z } from "zod";

const ROOT = join(import.meta.dirname, "../..");
const COMMAND = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/holobiont");
const LLAMA = "cargo run -q -p holobiont-local --features test-support --example llama_server";
const CLIENT_KEY = "client-key-0123456789";
const messages = [{ role: "user", content: "What is the capital of France?" }];

/** Starts a program, and gives the first line that it prints. */
async function start([program, ...args], env, stop) {
  const child = spawn(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  after(() => stop(child));
  const { value } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  assert.ok(value, `${program} did not start`);
  return value;
}

// The small real model cannot call tools, so this one asks for `add`, and then says what it was told.
const adder = createServer(async (request, response) => {
  const { messages, stream } = await json(request);
  const call = { index: 0, id: "c1", function: { name: "add", arguments: '{"a":1,"b":2}' } };
  const turn =
    messages.at(-1).role === "tool" ? { content: messages.at(-1).content } : { tool_calls: [call] };
  const body = JSON.stringify({ choices: [{ [stream ? "delta" : "message"]: turn, finish_reason: "stop" }] });
  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  response.end(stream ? `data: ${body}\n\n` : body);
}).listen(0, "127.0.0.1");
after(() => adder.close());

const llama = JSON.parse(
  await start((process.env.HOLOBIONT_LLAMA_SERVER ?? LLAMA).split(" "), {}, (child) => child.stdin.end()),
);
const folder = mkdtempSync(join(tmpdir(), "holobiont-"));
after(() => rmSync(folder, { recursive: true }));
const access = { api_key: llama.key, temperature: 0, tools: false };
const models = {
  "by-openai": { protocol: "openai", base_url: `${llama.url}/v1`, ...access },
  "by-anthropic": { protocol: "anthropic", base_url: llama.url, ...access },
  adder: { protocol: "openai", base_url: `http://127.0.0.1:${adder.address().port}` },
};
writeFileSync(join(folder, "config.json"), JSON.stringify({ models }));
const serve = [COMMAND, "serve", "--config", join(folder, "config.json"), "--port", "0"];
const url = (await start(serve, { HOLOBIONT_API_KEY: CLIENT_KEY }, (child) => child.kill()))
  .split(" ")
  .at(-1);
const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: CLIENT_KEY });
const anthropic = new Anthropic({ baseURL: url, apiKey: CLIENT_KEY });

for (const model of ["by-openai", "by-anthropic"]) {
  test(`${model} answers both SDKs, plain and streamed, with the same usage`, async () => {
    const asked = { model, messages, max_tokens: 8 };
    const plain = await openai.chat.completions.create(asked);
    const stream = openai.chat.completions.stream({ ...asked, stream_options: { include_usage: true } });
    for (const { choices, usage } of [plain, await stream.finalChatCompletion()]) {
      assert.match(choices[0].message.content, /Paris/);
      assert.equal(usage.total_tokens, plain.usage.total_tokens);
    }
    const replies = [
      await anthropic.messages.create(asked),
      await anthropic.messages.stream(asked).finalMessage(),
    ];
    for (const { content, usage } of replies) {
      assert.match(content[0].text, /Paris/);
      assert.equal(usage.input_tokens + usage.cache_read_input_tokens, plain.usage.prompt_tokens);
    }
    assert.equal(plain.holobiont.estimated, false);
  });
}

test("a schema is filled in", async () => {
  const response_format = zodResponseFormat(z.object({ large: z.boolean() }), "verdict");
  const reply = await openai.chat.completions.parse({
    model: "holobiont",
    messages,
    max_tokens: 24,
    response_format,
  });
  assert.equal(typeof reply.choices[0].message.parsed.large, "boolean");
});

test("a tool loop runs on the one model that can call tools", async () => {
  const parameters = { type: "object" };
  const add = { name: "add", parameters, parse: JSON.parse, function: ({ a, b }) => a + b };
  const tools = [{ type: "function", function: add }];
  for (const stream of [false, true]) {
    const runner = openai.chat.completions.runTools({ model: "holobiont", messages, tools, stream });
    assert.equal(await runner.finalContent(), "3");
  }
  const asked = { model: "holobiont", max_tokens: 9, tools: [{ name: "add", input_schema: parameters }] };
  const { content } = await anthropic.messages.stream({ ...asked, messages }).finalMessage();
  assert.deepEqual(content[0].input, { a: 1, b: 2 });
  const result = {
    role: "user",
    content: [{ type: "tool_result", tool_use_id: content[0].id, content: "3" }],
  };
  const turns = [...messages, { role: "assistant", content }, result];
  assert.equal((await anthropic.messages.create({ ...asked, messages: turns })).content[0].text, "3");
});

test("the SDKs list models and throw their own errors", async () => {
  for (const [Sdk, client, api] of [
    [OpenAI, openai, openai.chat.completions],
    [Anthropic, anthropic, anthropic.messages],
  ]) {
    assert.equal((await client.models.list()).data[0].id, "holobiont");
    await assert.rejects(client.withOptions({ apiKey: "wrong" }).models.list(), Sdk.AuthenticationError);
    await assert.rejects(api.create({ model: "nope", messages, max_tokens: 8 }), Sdk.NotFoundError);
  }
});
