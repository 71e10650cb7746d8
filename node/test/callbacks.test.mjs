// What users' functions give and throw.

import assert from "node:assert/strict";
import { test } from "node:test";
import { caught, forEachBuild, isJudge } from "./support/builds.mjs";

await forEachBuild("callbacks", ({ Colony }) => {
  const single = (model, options) => new Colony({ models: { model }, compete: ["solo"], ...options });
  const failure = (fields, message = "failed") => Object.assign(new Error(message), fields);
  /** Asks for a tool, and answers with what that gave. */
  const relay =
    (args) =>
    ({ messages }) =>
      messages.length > 1
        ? { text: messages.at(-1).content, toolCalls: null }
        : { text: null, toolCalls: [{ id: "1", name: "look", arguments: args }] };

  test("a key that an error quotes reaches no request, message or warning", async (t) => {
    const warn = t.mock.method(console, "warn", () => {});
    const keys = { SHOP_KEY: "made-up-1234", SHOP_TOKEN: "made-up-1234-5678", SHOP_SECRET: "invented" };
    const variables = { ...keys, LOCAL_KEY: "none" };
    Object.assign(process.env, variables);
    t.after(() => {
      for (const name of Object.keys(variables)) delete process.env[name];
    });
    const quote = `none of ${Object.values(keys).join(" ")}`;
    const leak = () => Promise.reject(new Error(quote));
    const response = { status: 400, data: { error: { message: quote } } };
    const texts = [
      (await single(relay("{}")).run("x", { tools: { look: { execute: leak } } })).answer,
      (await single(() => "x", { check: leak }).run("x")).stopped.message,
      (await caught(single(leak).run("x"))).message,
      (await caught(single(() => Promise.reject(failure({ response }))).run("x"))).message,
      warn.mock.calls[0].arguments[0],
    ];
    for (const text of texts) {
      assert.match(text, /none of \[key\]/);
      assert.doesNotMatch(text, /made-up|5678|invented/);
    }
  });

  test("a bug in a model's function is kept in the result, and warned of once", async (t) => {
    const warn = t.mock.method(console, "warn", () => {});
    const bug = new TypeError("no such field");
    const colony = new Colony({ models: { buggy: () => Promise.reject(bug), sound: () => "42" } });
    const result = await colony.run("x");
    assert.deepEqual([result.answer, result.errors], ["42", [bug]]);
    assert.ok(!JSON.stringify(result).includes("errors"));
    assert.deepEqual((await caught(colony.run("y", { allow: ["buggy"] }))).result.errors, [bug]);
    assert.deepEqual((await colony.run("z", { allow: ["sound"] })).errors, []);
    assert.equal(warn.mock.callCount(), 1);
    assert.match(warn.mock.calls[0].arguments[0], /"buggy".*no such field/);
  });

  test("the errors of HTTP clients and sockets are tried again, with no warning", async (t) => {
    const warn = t.mock.method(console, "warn", () => {});
    const cases = [
      [{ response: { status: 429 } }, "rate_limited"],
      [{ response: new Response("", { status: 429, headers: { "retry-after": "0" } }) }, "rate_limited"],
      [{ code: "ECONNRESET" }, "unavailable"],
      [{ cause: { code: "ECONNREFUSED" } }, "unavailable"],
      [{ code: "ECONNRESET", response: { status: 200 } }, "interrupted"],
      [{ code: "ETIMEDOUT" }, "timeout"],
    ];
    const attempt = async ([fields, kind]) => {
      let calls = 0;
      const { answer, callLog } = await single(() => (calls++ ? "ok" : Promise.reject(failure(fields)))).run(
        "x",
      );
      assert.deepEqual([answer, callLog[0].failure], ["ok", kind]);
    };
    await Promise.all(cases.map(attempt));
    assert.equal(warn.mock.callCount(), 0);
  });

  test("a reply may have null fields, and a tool's arguments as an object", async () => {
    const tools = { look: { parameters: { type: "object" }, execute: (args) => args } };
    assert.equal((await single(relay({ maxTokens: 1 })).run("x", { tools })).answer, '{"maxTokens":1}');
  });

  test("the check of a conversation gets the user's last message as its text", async () => {
    const messages = ["user", "assistant", "user"].map((role, turn) => ({ role, content: `turn ${turn}` }));
    const colony = single(() => "x", { check: (task) => task.text === "turn 2" });
    assert.equal((await colony.run("", { messages })).quality, 1);
  });

  test("judges may be a list of names", async () => {
    const b = (request) => (isJudge(request) ? "Score: 8/10" : "x");
    const colony = new Colony({ models: { a: () => "x", b }, judges: ["b"] });
    assert.deepEqual((await colony.config()).judges.models, ["b"]);
  });
});
