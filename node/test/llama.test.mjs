// The real SDKs, against llama.cpp's server with a real model.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { z } from "zod";
import { collect, forEachBuild, ROOT } from "./support/builds.mjs";
import { SDKS } from "./support/provider.mjs";

const CARGO = "cargo run -q -p holobiont-local --features test-support --example llama_server";
const [program, ...args] = (process.env.HOLOBIONT_LLAMA_SERVER ?? CARGO).split(" ");
const server = spawn(program, args, { cwd: ROOT, stdio: ["pipe", "pipe", "inherit"] });
const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
assert.ok(line, "llama-server did not start");
const { url, key } = JSON.parse(line);
// It stops when its input closes, which is when this process ends.
for (const handle of [server, server.stdin, server.stdout]) handle.unref();

await forEachBuild("llama-server", ({ Colony, Model }) => {
  for (const [sdk, adapt] of Object.entries(SDKS)) {
    const open = (key) =>
      new Colony({
        models: { smol: adapt(Model, url, key, { maxTokens: 24, temperature: 0 }) },
        compete: ["solo"],
      });

    test(`${sdk} answers, and counts the same input when it streams`, async () => {
      const [colony, text] = [open(key), "What is the capital of France?"];
      const [plain, stream] = [await colony.run(text), colony.stream(text)];
      const [pieces, streamed] = [await collect(stream), await stream.result];
      for (const { answer, estimated } of [plain, streamed])
        assert.deepEqual([answer.includes("Paris"), estimated], [true, false]);
      assert.ok(pieces.length > 1);
      assert.deepEqual([pieces.join(""), streamed.inputTokens], [streamed.answer, plain.inputTokens]);
    });

    test(`${sdk} reports a wrong key`, () =>
      assert.rejects(open("not-the-key").run("x"), { code: "unauthorized" }));

    // The server's Anthropic endpoint takes no schema.
    if (sdk === "anthropic") continue;
    test(`${sdk} holds the model to a zod schema`, async () => {
      const output = z.object({ city: z.enum(["Paris", "Rome"]) });
      assert.ok(
        ["Paris", "Rome"].includes((await open(key).run("The capital of France?", { output })).output.city),
      );
    });
  }
});
