import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { z } from "zod";
import { caught, forEachBuild, hang, isJudge, node, ROOT, reply, until } from "./support/builds.mjs";

const { definitions } = JSON.parse(readFileSync(`${ROOT}/bindings/schema.json`));
const fieldsOf = (type) =>
  Object.keys(definitions[type].properties)
    .map((name) => name.replace(/_(.)/g, (_, c) => c.toUpperCase()))
    .sort();

await forEachBuild(
  "the colony",
  ({ Colony, HolobiontError, Model, ModelError, explain, tool }, specifier) => {
    const single = (model, options) => new Colony({ models: { model }, compete: ["solo"], ...options });

    test("learns which model each type needs", async () => {
      const small = ({ messages }) => reply(messages[0].content.startsWith("easy") ? "right" : "wrong");
      const colony = new Colony({
        models: {
          small: new Model(small, { inputPrice: 0.1, outputPrice: 0.4 }),
          large: new Model(async () => reply("right"), { inputPrice: 3, outputPrice: 15 }),
        },
        check: (_, answer) => answer === "right",
        compete: ["solo"],
      });
      for (let turn = 0; turn < 150; turn++) {
        for (const type of ["easy", "hard"]) await colony.run(`${type} ${turn}`, { type });
      }
      const champions = (await colony.report()).types.map(({ type, arms }) => [
        type,
        arms.small > (arms.large ?? 0),
      ]);
      assert.deepEqual(Object.fromEntries(champions), { easy: true, hard: false });
    });

    test("a result and a request are plain data with every field of the core's", async () => {
      const requests = [];
      const colony = single(
        (request) => requests.push(request) && reply("é🐜\0", { cachedTokens: 4, cost: 0.5 }),
      );
      const result = await colony.run("蟻🐜", {
        expected: "é🐜\0",
        system: "🍄 Be brief.",
        maxTokens: 9,
        temperature: 0.5,
      });
      await colony.run("", {
        messages: [
          { role: "user", content: "a" },
          { role: "assistant", content: "b" },
          { role: "user", content: "c" },
        ],
      });

      assert.deepEqual(structuredClone(result), result);
      const parts = {
        Outcome: result,
        CallRecord: result.callLog[0],
        Why: result.why,
        Candidate: result.why.candidates[0],
      };
      for (const [type, value] of [
        ...Object.entries(parts),
        ...requests.map((request) => ["Request", request]),
      ]) {
        assert.deepEqual(Object.keys(value).sort(), fieldsOf(type));
      }
      const { system, messages, maxTokens, temperature } = requests[0];
      assert.deepEqual(
        [system, messages, maxTokens, temperature],
        ["🍄 Be brief.", [{ role: "user", content: "蟻🐜" }], 9, 0.5],
      );
      const { inputTokens, cachedTokens, outputTokens } = result.callLog[0];
      assert.deepEqual(
        [result.answer, result.quality, inputTokens, cachedTokens, outputTokens],
        ["é🐜\0", 1, 10, 4, 5],
      );
      assert.match(explain(result.why), /^Chose model because/);
    });

    test("a result names a model that was left out", async () => {
      const down = () => Promise.reject(new ModelError("quota", "no credit"));
      const colony = new Colony({ models: { down, well: () => "ok" } });
      await colony.run("q");
      const { why } = await colony.run("q");
      assert.deepEqual(why.leftOut, [{ model: "down", cause: "unavailable" }]);
      assert.match(explain(why), /Left out down, since it is failing/);
    });

    test("the calls of a stage are in flight together", async () => {
      const open = [];
      const run = single(() => new Promise((resolve) => open.push(resolve))).run("x", { species: "sso" });
      for (const width of [3, 3, 1]) {
        await until(() => open.length > 0);
        assert.equal(open.length, width);
        for (const resolve of open.splice(0)) resolve("draft");
      }
      assert.equal((await run).calls, 7);
    });

    test("a callback has its own caller's async context", async () => {
      const user = new AsyncLocalStorage();
      const colony = single(new Model(async () => user.getStore(), { concurrency: 1 }), {
        check: (task) => task.text === user.getStore(),
      });
      const names = ["ana", "bo", "cy"];
      const results = await Promise.all(
        names.map((name) => user.run(name, () => colony.run(name, { species: "sso" }))),
      );
      assert.deepEqual(
        results.map(({ answer, quality }) => [answer, quality]),
        names.map((name) => [name, 1]),
      );
    });

    test("so has a schema that parses an early answer", async () => {
      const user = new AsyncLocalStorage();
      const validate = () => ({ value: user.getStore() });
      const output = { "~standard": { validate, jsonSchema: { input: () => ({ type: "object" }) } } };
      const [colony, names] = [single(async () => "{}"), ["ana", "bo", "cy"]];
      const ask = async (name) => (await colony.answer(name, { output })).output;
      assert.deepEqual(await Promise.all(names.map((name) => user.run(name, ask, name))), names);
    });

    test("a model may itself run a task", async () => {
      const colony = single(async ({ messages }) =>
        messages[0].content === "outer" ? `${(await colony.run("inner")).answer}!` : "deep",
      );
      assert.equal((await colony.run("outer")).answer, "deep!");
    });

    test("a task with no answer rejects with the callback's own error as its cause", async () => {
      for (const thrown of [new RangeError("out of ink"), "a bare string", Object.create(null)]) {
        const error = await caught(single(() => Promise.reject(thrown)).run("x"));
        assert.ok(error instanceof HolobiontError);
        assert.deepEqual([error.code, error.result.answer], ["model_failed", null]);
        assert.equal(error.cause, thrown);
      }
    });

    test("a reply that is none is the model's failure, and says why", async () => {
      const replies = [
        [undefined, /must give a string.*not undefined/],
        [{ content: "x" }, /unknown field `content`/],
        [{ text: 5 }, /`text` must be a string, not 5/],
        [{ text: "x", inputTokens: Number.NaN }, /inputTokens` must be a finite number/],
        [{ text: "x", outputTokens: -1 }, /outputTokens`/],
      ];
      for (const [given, message] of replies)
        await assert.rejects(single(() => given).run("x"), { code: "model_failed", message });
    });

    test("a failure that may pass is tried again, and a call that overruns is aborted", async () => {
      const signals = [];
      const attempts = [
        () => Promise.reject(new ModelError("unavailable", "down", { retryAfterMs: 1.5 })),
        hang,
        () => "ok",
      ];
      const model = new Model((_, { signal }) => attempts[signals.push(signal) - 1](), { timeoutMs: 200 });
      const result = await single(model).run("x");
      assert.deepEqual(
        result.callLog.map((call) => call.failure),
        ["unavailable", "timeout", null],
      );
      assert.deepEqual(
        signals.map((signal) => signal.aborted),
        [false, true, false],
      );
    });

    test("a task that meets a cap resolves, even with no answer", async () => {
      const drafted = await single(() => reply("draft")).run("x", { species: "sso", budget: { calls: 3 } });
      assert.deepEqual(
        [drafted.answer, drafted.calls, drafted.stopped.code],
        ["draft", 3, "task_cap_reached"],
      );
      const late = await single(hang).run("x", { budget: { deadlineMs: 10 } });
      assert.deepEqual([late.answer, late.stopped.code], [null, "deadline_passed"]);
    });

    test("a check that throws loses no answer", async () => {
      const cause = new Error("no compiler");
      const colony = single(() => "x", { check: () => Promise.reject(cause) });
      const { answer, quality, stopped } = await colony.run("x");
      assert.deepEqual([answer, quality, stopped.code, stopped.cause], ["x", null, "check_failed", cause]);
      assert.match((await colony.run("x", { check: () => "1" })).stopped.message, /not string/);
      assert.equal((await colony.run("x", { check: null })).stopped, null);
    });

    test("`answer` does not wait for the judges, and `settled` does", async () => {
      const verdict = Promise.withResolvers();
      const colony = single((request) => (isJudge(request) ? verdict.promise : "42"), {
        judges: { models: ["model"], audit: false },
      });
      assert.equal((await colony.answer("x")).answer, "42");
      const settled = colony.settled().then(() => colony.report());
      assert.equal((await colony.status()).running, 1);
      verdict.resolve("Score: 8/10");
      assert.equal((await settled).quality, 0.8);
    });

    test("output is parsed by its zod schema, and the user's names are left alone", async () => {
      const output = z.object({ max_tokens: z.number(), inputPrice: z.string().transform(Number) });
      let shown;
      const colony = single((request) => {
        shown = request.output;
        return '```json\n{"max_tokens": 1, "inputPrice": "2"}\n```';
      });
      assert.deepEqual((await colony.run("x", { output })).output, { max_tokens: 1, inputPrice: 2 });
      assert.deepEqual(Object.keys(shown.properties), ["max_tokens", "inputPrice"]);
      assert.equal((await colony.run("x", { output: { type: "object" } })).output.inputPrice, "2");

      const refined = output.refine(() => false, "too small");
      const result = await colony.run("x", { output: refined, check: () => true });
      assert.deepEqual(
        [result.output, result.quality, result.stopped.code],
        [undefined, 0, "schema_mismatch"],
      );
      assert.match(result.stopped.message, /too small/);
    });

    test("a model reads a tool's result, its error, and why its arguments were refused", async () => {
      const ask = (id, name, args) => ({ id, name, arguments: JSON.stringify(args) });
      const toolCalls = [ask("1", "add", { a: 1, b: 2 }), ask("2", "add", { a: "1" }), ask("3", "fail", {})];
      let read;
      const model = ({ messages }) => {
        read = messages.filter((message) => message.role === "tool");
        return read.length > 0 ? "done" : { toolCalls };
      };
      const add = tool({
        parameters: z.object({ a: z.number(), b: z.number() }),
        execute: ({ a, b }) => ({ sum: a + b }),
      });
      await single(model).run("x", {
        tools: { add, fail: { execute: () => Promise.reject(new Error("jammed")) } },
      });
      assert.deepEqual(
        read.map(({ toolCallId, isError }) => [toolCallId, isError]),
        [
          ["1", undefined],
          ["2", true],
          ["3", true],
        ],
      );
      assert.deepEqual([read[0].content, read[2].content], ['{"sum":3}', "jammed"]);
      assert.match(read[1].content, /\$\.a/);
    });

    test("bad settings are refused by their name here", () => {
      const models = { a: () => "x" };
      const refusals = [
        [undefined, /`options` must be an object/],
        [{}, /`models` must be an object, not undefined/],
        [{ models: [models.a] }, /`models` must be an object, not Array/],
        [{ models: { a: "gpt" } }, /`models.a` must be a function/],
        [{ models, taskBudgett: {} }, /unknown field `taskBudgett`.*`taskBudget`/],
        [{ models, budget: { calls: Number.NaN } }, /`budget.calls` must be a finite number/],
        [{ models, budget: { cost: 1 } }, /no price.*`inputPrice`/],
        [{ models, taskBudget: { toolRounds: "8" } }, /`taskBudget.toolRounds`/],
        [{ models, state: {} }, /`state.get` must be a function/],
      ];
      for (const [options, message] of refusals)
        assert.throws(() => new Colony(options), { code: "invalid_config", message });
    });

    test("a bad task rejects, and the colony goes on", async () => {
      const colony = single(({ messages }) => messages[0].content);
      const output = {};
      output.items = output;
      const refusals = [
        [[42], "invalid_task", /`text` must be a string/],
        [["x", "math"], "invalid_task", /`options` must be an object/],
        [["x", { typ: "math" }], "invalid_task", /unknown field `typ`/],
        [["x", { signal: new AbortController() }], "invalid_task", /AbortSignal/],
        [["x", { output: z.date() }], "invalid_task", /`output` has no JSON Schema/],
        [["x", { tools: { t: { inputSchema: {}, execute() {} } } }], "invalid_task", /name it `parameters`/],
        [["x", { species: "ssso" }], "unknown_name", /there are:.*sso/],
        [["x", { output }], "limit_exceeded", /holds itself/],
        [["x".repeat(17 << 20)], "limit_exceeded", /limit/],
      ];
      for (const [args, code, message] of refusals)
        await assert.rejects(colony.run(...args), { code, message });
      assert.equal((await colony.run("half \ud83d", { system: "\udc1c" })).answer, "half \ufffd");
    });

    test("events reach a listener until it leaves", async () => {
      const [colony, kinds] = [single(() => "x"), []];
      const leave = colony.listen((event) => kinds.push(event.kind));
      await colony.run("x");
      leave();
      await colony.run("x");
      assert.deepEqual(
        kinds.filter((kind) => kind.startsWith("task-")),
        ["task-start", "task-end"],
      );
    });

    test("its models can be replaced, and a refused set changes nothing", async () => {
      const colony = single(() => "old");
      await assert.rejects(colony.setModels({ model: new Model(() => "bad", { size: -1 }) }), {
        code: "invalid_config",
      });
      assert.equal((await colony.run("x")).answer, "old");
      await colony.setModels({ next: () => "new" });
      assert.equal((await colony.run("x")).answer, "new");
    });

    test("closing lets running tasks end, and refuses new ones", async () => {
      const colony = single(async () => "x");
      const [running, closing] = [colony.run("x", { species: "sso" }), colony.close()];
      await assert.rejects(colony.run("x"), /closed/);
      await closing;
      assert.equal((await running).calls, 7);
      await assert.rejects(colony.status(), /closed/);
    });

    test("it keeps the process alive through a back-off, and not once it is idle", async () => {
      const script = `
      const { Colony, ModelError, init } = await import("${specifier}");
      await init?.();
      let calls = 0;
      const model = () => { if (calls++ === 0) throw new ModelError("unavailable", "down"); return "ok"; };
      globalThis.colony = new Colony({ models: { model } });
      colony.listen(() => {});
      console.log((await colony.run("x")).answer, process.getActiveResourcesInfo().includes("Timeout"));`;
      assert.equal((await node("--input-type=module", "-e", script)).stdout, "ok false\n");
    });
  },
);
