import assert from "node:assert/strict";
import { test } from "node:test";
import { caught, collect, forEachBuild, hang, isJudge, until } from "./support/builds.mjs";

await forEachBuild("streams", ({ Colony }) => {
  const single = (model, options) => new Colony({ models: { model }, ...options });

  test("each piece arrives before the model writes the next, and the last before the verdict", async () => {
    const [seen, verdict] = [[], Promise.withResolvers()];
    async function* model(request) {
      if (isJudge(request)) return verdict.promise;
      for (const [index, piece] of ["a", "b", "c"].entries()) {
        await until(() => seen.length === index);
        yield piece;
      }
      return { inputTokens: 7, outputTokens: 3 };
    }
    const stream = single(model, { judges: { models: ["model"], audit: false } }).stream("x");
    assert.deepEqual(await collect(stream, seen), ["a", "b", "c"]);
    verdict.resolve("Score: 10/10");
    const { answer, quality, callLog } = await stream.result;
    assert.deepEqual([answer, quality, callLog[0].inputTokens], ["abc", 1, 7]);
  });

  test("a model need not stream, and a reader need not either", async () => {
    assert.deepEqual(await collect(single(() => "whole").stream("x")), ["whole"]);
    assert.equal((await single(() => ReadableStream.from(["a", "b"])).run("x")).answer, "ab");
  });

  test("a character that is split between pieces stays whole", async () => {
    const stream = single(() => ReadableStream.from("a🐜b".split(""))).stream("x");
    assert.deepEqual(await collect(stream), ["a", "🐜", "b"]);
  });

  test("leaving the loop cancels the call, and nothing is left unhandled", async () => {
    let signal;
    async function* model(_, context) {
      signal = context.signal;
      yield "first";
      await hang();
    }
    const colony = single(model);
    const stream = colony.stream("x");
    for await (const _ of stream) break;
    await colony.settled();
    const { name, result } = await caught(stream.result);
    assert.deepEqual([signal.aborted, name, result.calls], [true, "AbortError", 1]);
  });

  test("an endless stream is stopped at the limit, and its generator is closed", async () => {
    let isClosed = false;
    async function* model() {
      try {
        for (;;) yield "x".repeat(1 << 18);
      } finally {
        isClosed = true;
      }
    }
    await assert.rejects(collect(single(model).stream("x")), { code: "limit_exceeded" });
    await until(() => isClosed);
  });

  test("a stream that a deadline or a budget cuts throws, with what there is", async () => {
    async function* model() {
      yield "half";
      await hang();
    }
    const [stream, seen] = [single(model).stream("x", { budget: { deadlineMs: 300 } }), []];
    const error = await caught(collect(stream, seen));
    assert.deepEqual([seen, error.code, error.result.calls], [["half"], "deadline_passed", 1]);
    assert.equal(await stream.result, error.result);
    await assert.rejects(collect(single(model, { budget: { tokens: 1 } }).stream("x")), {
      code: "budget_exhausted",
    });
  });

  test("a deadline that cuts only the judges leaves the stream whole", async () => {
    const colony = single((request) => (isJudge(request) ? hang() : "whole"), {
      judges: { models: ["model"], audit: false },
    });
    const stream = colony.stream("x", { budget: { deadlineMs: 300 } });
    await stream.result;
    assert.deepEqual(await collect(stream), ["whole"]);
  });

  test("the text of yielded replies adds up, and a last one may repeat it all", async () => {
    const usage = { inputTokens: 7, outputTokens: 3 };
    const cases = [
      [[{ text: "a", inputTokens: 7 }, { text: "b", outputTokens: 3 }, { text: null }], "ab"],
      [[{ text: "ha" }, { text: "ha", ...usage }], "haha"],
      [["a", { text: "b", ...usage }, "c"], "abc"],
      [["a", "b", { text: "ab", ...usage }], "ab"],
      [[{ text: "a" }, { text: "b" }, { text: "ab" }, usage], "ab"],
      [[{ text: "a" }, { text: "b" }, { text: "ab" }, { text: "c" }, usage], "ababc"],
    ];
    for (const [pieces, whole] of cases) {
      const stream = single(() => ReadableStream.from(pieces)).stream("x");
      const { answer, inputTokens, outputTokens } = await stream.result;
      assert.deepEqual(
        [(await collect(stream)).join(""), answer, { inputTokens, outputTokens }],
        [whole, whole, usage],
      );
    }
  });

  test("a task that is refused throws in the loop", async () => {
    await assert.rejects(collect(single(hang).stream("x", { species: "none" })), { code: "unknown_name" });
  });
});
