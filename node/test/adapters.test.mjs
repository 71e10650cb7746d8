// The real SDKs, against a provider that misbehaves on cue.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { inspect } from "node:util";
import { caught, collect, forEachBuild, until } from "./support/builds.mjs";
import { provider, SDKS } from "./support/provider.mjs";
import { listen } from "./support/stores.mjs";

const KEY = "sk-test-0123456789";

await forEachBuild("adapters", ({ Colony, Model }) => {
  for (const [sdk, adapt] of Object.entries(SDKS)) {
    describe(sdk, () => {
      const open = (url, settings, options) =>
        new Colony({ models: { m: adapt(Model, url, KEY, settings) }, compete: ["solo"], ...options });
      const once = { mechanisms: { retries: false } };

      test("cached tokens count once, at their own price, streamed or not", async (t) => {
        const { url, bodies } = await provider(t, () => ({ pieces: ["a", "b"], finish: "a_new_reason" }));
        const colony = open(url, { inputPrice: 1000, cachedPrice: 1, outputPrice: 0, maxTokens: 77 });
        for (const { answer, callLog, cost, estimated } of [
          await colony.run("x"),
          await colony.stream("x").result,
        ]) {
          const { inputTokens, cachedTokens, outputTokens } = callLog[0];
          assert.deepEqual(
            [answer, inputTokens, cachedTokens, outputTokens, estimated],
            ["ab", 1003, 1000, 5, false],
          );
          assert.equal(cost.toFixed(9), "0.004000000");
        }
        assert.ok(bodies.every((body) => body.max_tokens === 77 && !("temperature" in body)));
      });

      test("tool calls are handed back, and extras arrive untouched or are refused", async (t) => {
        const { url, bodies } = await provider(t, () => ({ tools: [["one", "look", '{"at":"sky"}']] }));
        const handedBack = { tools: { look: {} }, returnToolCalls: true };
        const { toolCalls, finish } = await open(url).run("x", handedBack);
        assert.deepEqual(
          [toolCalls, finish],
          [[{ id: "one", name: "look", arguments: '{"at":"sky"}' }], "tool_calls"],
        );

        const content = [{ type: "a_picture", someKey: 1 }];
        const messages = [
          { role: "user", native: { openai: { role: "user", content }, anthropic: content } },
        ];
        const extras = { fields: { openai: { topP: 1 }, anthropic: { topP: 1 } }, required: ["a_picture"] };
        const run = open(url).run("", { ...handedBack, messages, extras });
        if (sdk === "vercel") return assert.rejects(run, /`a_picture`/);
        await run;
        assert.deepEqual([bodies[1].topP, bodies[1].messages[0].content], [1, content]);
      });

      test("two tool calls arrive with their ids, and the model gets its reasoning back", async (t) => {
        const tools = [
          ["one", "look", '{"at":"sky"}'],
          ["two", "wait", ""],
        ];
        const { url, bodies } = await provider(t, (_, turn) =>
          turn % 2 ? { pieces: ["blue"] } : { tools, finish: "tool_calls" },
        );
        for (const run of [
          (...task) => open(url).run(...task),
          (...task) => open(url).stream(...task).result,
        ]) {
          const given = [];
          const execute = (args) => `result ${given.push(args)}`;
          assert.equal((await run("x", { tools: { look: { execute }, wait: { execute } } })).answer, "blue");
          assert.deepEqual(given, [{ at: "sky" }, {}]);
          assert.match(
            JSON.stringify(bodies.at(-1).messages),
            /"hm".*"one".*"two".*"one".*result 1.*"two".*result 2/,
          );
        }
      });

      test("an error event, or an early end, breaks the stream", async (t) => {
        for (const [end, message] of [
          ["error", /Overloaded/],
          ["early", /ended before/],
        ]) {
          const { url, bodies } = await provider(t, () => ({ pieces: ["a", "b"], end }));
          const seen = [];
          await assert.rejects(collect(open(url).stream("x"), seen), (error) => {
            assert.match(error.message, message);
            return error.code === "model_failed" && error.result.calls === 1;
          });
          assert.deepEqual([seen, bodies.length], [["a", "b"], 1]);
        }
      });

      test("an HTTP error is classified by the core, and the SDK retries nothing", async (t) => {
        const errors = [
          [429, { message: "slow down" }, "rate_limited"],
          [429, { code: "insufficient_quota", message: "pay" }, "quota"],
          [529, { message: "busy" }, "unavailable"],
          [400, { code: "context_length_exceeded", message: "long" }, "rejected"],
        ];
        for (const [status, error, failure] of errors) {
          const { url, bodies } = await provider(t, () => ({ status, error }));
          const { result, cause } = await caught(open(url, {}, once).run("x"));
          assert.deepEqual(
            [result.callLog[0].failure, cause.status ?? cause.statusCode, bodies.length],
            [failure, status, 1],
          );
        }
      });

      test("the delay that a provider asks for is kept", async (t) => {
        const { url } = await provider(t, () => ({
          status: 429,
          error: { message: "wait" },
          headers: { "retry-after": "40" },
        }));
        const colony = open(url, {}, once);
        await caught(colony.run("x"));
        assert.ok((await colony.status()).models[0].coolingMs > 20_000);
      });

      test("a connection that breaks may be tried again", async (t) => {
        const url = await listen(t, (request) => request.socket.destroy());
        assert.equal((await caught(open(url, {}, once).run("x"))).result.callLog[0].failure, "unavailable");
      });

      test("cancelling closes the connection", async (t) => {
        const [seen, controller] = [await provider(t, () => {}), new AbortController()];
        const run = caught(open(seen.url).run("x", { signal: controller.signal }));
        await until(() => seen.bodies.length === 1);
        controller.abort();
        assert.equal((await run).name, "AbortError");
        await until(() => seen.closed === 1);
      });

      test("a reply that is cut by the token limit says so", async (t) => {
        const { url } = await provider(t, () => ({ pieces: ['{"a'], finish: "length" }));
        assert.equal(
          (await open(url).run("x", { output: { type: "object" } })).stopped.code,
          "reply_truncated",
        );
      });

      test("a key that the provider quotes is in no error", async (t) => {
        const { url } = await provider(t, () => ({
          status: 401,
          error: { message: `Incorrect key: ${KEY}` },
        }));
        const colony = open(url);
        const error = await caught(colony.run("x"));
        assert.equal(error.code, "unauthorized");
        assert.ok(!inspect([error, await colony.status()], { depth: 9, showHidden: true }).includes(KEY));
      });

      if (sdk === "vercel") return;
      test("a parameter that the model refuses is left out from then on", async (t) => {
        const error = { message: "Unsupported value: 'temperature'" };
        const { url, bodies } = await provider(t, (body) =>
          "temperature" in body ? { status: 400, error } : { pieces: ["x"] },
        );
        const colony = open(url, { temperature: 0.2, extra: { metadata: { user_id: "u" } } });
        for (const text of ["a", "b"]) await colony.run(text);
        assert.deepEqual(
          bodies.map((body) => [body.temperature, body.metadata.user_id]),
          [
            [0.2, "u"],
            [undefined, "u"],
            [undefined, "u"],
          ],
        );
      });
    });
  }

  describe("servers that copy OpenAI", () => {
    /** A colony whose client streams one of `replies` for each call. */
    const open = (replies, bodies = []) => {
      const create = async (body) => replies[bodies.push(body) - 1];
      const m = Model.openai({ chat: { completions: { create } } }, "m");
      return new Colony({ models: { m }, compete: ["solo"] });
    };
    const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });

    test("reasoning that only the total counts is paid for, and text may come in parts", async () => {
      const content = [{ type: "thinking" }, { type: "text", text: "ok" }];
      const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 112 };
      const { answer, outputTokens } = await open([[chunk({ content }, "stop"), { usage }]]).stream("x")
        .result;
      assert.deepEqual([answer, outputTokens], ["ok", 102]);
    });

    test("a reply that the server gave up is no answer", async () => {
      const colony = open([[chunk({ content: "Hal" }), chunk({}, "abort")]]);
      await assert.rejects(collect(colony.stream("x")), { code: "model_failed", message: /abort/ });
    });

    test("calls that share an index stay apart, and signed reasoning goes back", async () => {
      const call = (id, given) => ({
        tool_calls: [{ index: 0, id, function: { name: "f", arguments: given } }],
      });
      const thought = { reasoning_details: [{ signature: "s" }] };
      const asking = [chunk(thought), chunk(call("A", '{"n":1}')), chunk(call("B", { n: 2 }), "tool_calls")];
      const [bodies, given] = [[], []];
      const colony = open([asking, [chunk({ content: "ok" }, "stop")]], bodies);
      await colony.stream("x", { tools: { f: { execute: ({ n }) => given.push(n) } } }).result;
      assert.deepEqual([given, bodies[1].messages.at(-3).reasoning_details], [[1, 2], [{ signature: "s" }]]);
    });
  });
});
