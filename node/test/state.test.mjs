// State that instances share: in a key-value store in both builds, and in a file in Node.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import * as native from "holobiont";
import {
  BUILDS,
  caught,
  collect,
  folder,
  forEachBuild,
  isJudge,
  load,
  node,
  reply,
  until,
} from "./support/builds.mjs";
import { MemoryStore, serveStore } from "./support/stores.mjs";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** What must hold when every request has a process of its own. */
function withFreshProcesses(specifier, newState) {
  const request = async (state, body) =>
    JSON.parse((await node("node/test/support/request.mjs", specifier, state, JSON.stringify(body))).stdout);

  test("fresh processes keep to one budget, with ids of their own, and any takes feedback", async (t) => {
    const [state, settings] = [await newState(t), { budget: { calls: 20 } }];
    const served = await Promise.all(
      times(8, () => request(state, { settings, runs: times(4, () => ({})) })),
    );
    const results = served.flatMap(({ results }) => results);
    assert.equal(
      served.reduce((sum, { calls }) => sum + calls, 0),
      20,
    );
    assert.equal(results.filter(({ stopped }) => stopped?.code === "budget_exhausted").length, 12);
    assert.equal(new Set(results.map(({ id }) => id)).size, 32);
    const { id } = results.find(({ answer }) => answer);
    for (const [feedback, counted] of [
      [id, true],
      [id, false],
      ["1-1", "unknown_id"],
    ]) {
      assert.equal((await request(state, { feedback })).counted, counted);
    }
  });

  test("a conversation keeps its model from process to process, and verdicts are saved", async (t) => {
    const [state, settings] = [await newState(t), { judges: { models: ["a"], audit: false } }];
    await request(state, { settings, runs: [{ conversation: "chat", allow: ["b"] }, { allow: ["a"] }] });
    for (let turn = 0; turn < 3; turn++) {
      const [{ model, why }] = (await request(state, { settings, runs: [{ conversation: "chat" }] })).results;
      assert.deepEqual([model, why.reason], ["b", "conversation"]);
    }
    const [{ why }] = (await request(state, { settings, runs: [{}] })).results;
    assert.ok(why.candidates.find(({ arm }) => arm === "b").trials > 0);
  });

  test("a task whose process is killed goes on in another, and repeats no recorded call", async (t) => {
    const [state, runs] = [await newState(t), [{ key: "k", species: "sso" }]];
    await assert.rejects(request(state, { runs, die: 7 }), { signal: "SIGKILL" });
    // A key-value store cannot tell that a process has died, so its key is free only after a silence.
    const later = state.startsWith("http") ? 20_000 : 0;
    assert.equal((await request(state, { runs, later })).calls, 1);
  });
}

await forEachBuild("state in a key-value store", ({ Colony }, specifier) => {
  const open = (state, options) =>
    new Colony({ models: { model: () => reply("x") }, compete: ["solo"], state, ...options });

  withFreshProcesses(specifier, (t) => serveStore(t, new MemoryStore()));

  test("instances that race lose nothing, count nothing twice and never overspend", async () => {
    const state = new MemoryStore();
    let calls = 0;
    const options = {
      models: { model: async () => ++calls && reply("x") },
      budget: { calls: 150 },
      check: () => 1,
    };
    const results = [];
    await Promise.all(
      times(6, async () => {
        const colony = open(state, options);
        for (let turn = 0; turn < 30; turn++) results.push(await colony.run("x"));
        await colony.close();
      }),
    );
    assert.ok(
      state.lost > 0 && state.entries.has("snapshot") && state.entries.get("log").value.length < 40_000,
    );
    const { spent, reserved, fossilCount } = await open(state).status();
    assert.deepEqual([calls, spent.calls, reserved.calls, fossilCount], [150, 150, 0, 150]);
    assert.ok(results.every(({ callLog }) => callLog.every((call) => call.failure === null)));
  });

  test("an instance that slept through a snapshot finishes its task and catches up", async () => {
    const [state, late] = [new MemoryStore(), Promise.withResolvers()];
    const sleeper = open(state, { models: { model: () => late.promise } });
    const [run, busy] = [sleeper.run("x"), open(state)];
    for (let turn = 0; turn < 80; turn++) await busy.run("x");
    assert.ok(state.entries.has("snapshot"));
    late.resolve(reply("late"));
    await run;
    for (const colony of [sleeper, busy, open(state)]) {
      const { spent, reserved } = await colony.status();
      assert.deepEqual([spent.calls, reserved.calls], [81, 0]);
    }
  });

  test("feedback on an early answer counts on another instance while the judges still sit", async () => {
    const [state, verdict] = [new MemoryStore(), Promise.withResolvers()];
    const model = (request) => (isJudge(request) ? verdict.promise : "x");
    const first = open(state, { models: { model }, judges: { models: ["model"], audit: false } });
    const { id } = await first.answer("x");
    const counted = await open(state)
      .feedback(id, 0.25)
      .finally(() => verdict.resolve("Score: 10/10"));
    await first.settled();
    assert.deepEqual([counted, (await open(state).report()).quality], [true, 0.25]);
  });

  test("a write that took effect, though its answer was lost, counts once", async () => {
    const state = new MemoryStore();
    let writes = 0;
    const colony = open({
      get: (key) => state.get(key),
      compareAndSet: async (...args) =>
        (await state.compareAndSet(...args)) && (++writes > 2 || Promise.reject(new Error("reset"))),
    });
    await colony.run("x", { expected: "x" });
    const { spent, reserved, fossilCount } = await open(state).status();
    assert.deepEqual([spent.calls, reserved.calls, fossilCount], [1, 0, 1]);
  });

  test("while the store is down no call starts, a paid answer arrives, and saving resumes", async () => {
    const [state, cause] = [new MemoryStore(), new Error("connection refused")];
    let [isDown, calls] = [false, 0];
    const model = () => {
      isDown = ++calls > 0;
      return reply("paid");
    };
    const compareAndSet = (...args) => (isDown ? Promise.reject(cause) : state.compareAndSet(...args));
    const colony = open({ get: (key) => state.get(key), compareAndSet }, { models: { model } });
    assert.equal((await colony.run("x")).answer, "paid");
    for (const attempt of [() => colony.settled(), () => colony.run("y")]) {
      const error = await caught(attempt());
      assert.deepEqual([error.code, error.cause, calls], ["storage", cause, 1]);
    }
    isDown = false;
    await colony.settled();
    const { spent, reserved } = await open(state).status();
    assert.deepEqual([spent.calls, spent.tokens, reserved.calls, calls], [1, 15, 0, 1]);
  });

  /** A store whose `method` fails while `isDown`. */
  function flaky(method) {
    const state = new MemoryStore();
    const sound = state[method].bind(state);
    state[method] = (...args) => (state.isDown ? Promise.reject(new Error("down")) : sound(...args));
    return state;
  }

  for (const [steps, method] of Object.entries({ reads: "get", writes: "compareAndSet" })) {
    test(`when ${steps} fail after a reply, its answer arrives and is saved later`, async () => {
      const judges = { models: ["model"], audit: false };
      const cases = [
        [{}, {}, ["paid", null, undefined]],
        [{ check: async () => 1 }, {}, ["paid", 1, undefined]],
        [{ judges }, {}, ["paid", null, "storage"]],
        [{}, { species: "sso" }, ["paid", null, "storage"]],
      ];
      const attempt = async ([options, task, expected]) => {
        const state = flaky(method);
        let calls = 0;
        const model = async () => {
          state.isDown = ++calls > 0;
          return reply("paid");
        };
        const colony = open(state, { models: { model }, ...options });
        const result = await colony.run("x", task);
        assert.deepEqual([result.answer, result.quality, result.stopped?.code], expected);
        state.isDown = false;
        await colony.settled();
        const { spent, reserved } = await open(state).status();
        assert.deepEqual([result.calls, spent.calls, reserved.calls], [calls, calls, 0]);
      };
      await Promise.all(cases.map(attempt));
    });
  }

  test("an outage leaves the calls in flight alone", async () => {
    const [state, calls] = [flaky("get"), []];
    const colony = open(state, { models: { model: () => new Promise((resolve) => calls.push(resolve)) } });
    const runs = times(3, (index) => colony.run(`task ${index}`));
    await until(() => calls.length === 3);
    state.isDown = true;
    const errors = await Promise.all([colony.status(), colony.run("new")].map(caught));
    assert.ok(errors.every(({ code }) => code === "storage"));
    state.isDown = false;
    for (const resolve of calls) resolve("paid");
    for (const { answer, stopped } of await Promise.all(runs))
      assert.deepEqual([answer, stopped], ["paid", null]);
    assert.equal(calls.length, 3);
  });

  test("a colony that could not save stays open, and closing it again saves", async () => {
    const state = flaky("compareAndSet");
    const model = () => {
      state.isDown = true;
      return reply("paid");
    };
    const colony = open(state, { models: { model } });
    await colony.run("x");
    await assert.rejects(colony.close(), { code: "storage" });
    state.isDown = false;
    await colony.close();
    assert.equal((await open(state).status()).spent.tokens, 15);
    await assert.rejects(colony.status(), /closed/);
  });

  test("a value that is foreign or cut short is refused and left alone", async () => {
    const sound = new MemoryStore();
    await open(sound).run("x");
    for (const value of [Buffer.from("a user's own data"), sound.entries.get("log").value.subarray(0, -5)]) {
      const state = new MemoryStore();
      state.entries.set("log", { value, version: 1 });
      await assert.rejects(open(state).run("x"), { code: "damaged_state" });
      assert.equal(state.entries.get("log").version, 1);
    }
  });

  test("the pieces of a stream cost no trip to the store, and no text is stored", async () => {
    const state = new MemoryStore();
    async function* model() {
      for (let piece = 0; piece < 50; piece++)
        yield await new Promise((resume) => setTimeout(resume, 1, "secret "));
    }
    assert.equal((await collect(open(state, { models: { model } }).stream("secret"))).length, 50);
    assert.ok(state.reads < 6);
    assert.ok(!Buffer.from(state.entries.get("log").value).includes("secret"));
  });
});

describe("state in a file (node)", () => {
  const { Colony, Router } = native;
  const options = { models: { model: () => reply("x") } };

  withFreshProcesses(BUILDS.node, (t) => join(folder(t), "colony.db"));

  test("closing leaves one file, which the next colony goes on from", async (t) => {
    const home = folder(t);
    for (const calls of [1, 2]) {
      const colony = new Colony({ ...options, state: join(home, "蟻.db") });
      await colony.run("x");
      assert.equal((await colony.status()).spent.calls, calls);
      await colony.close();
      assert.deepEqual(readdirSync(home), ["蟻.db"]);
    }
  });

  test("a saved file loads in both builds, and somebody else's file is left alone", async (t) => {
    const [saved, foreign] = ["colony.holo", "notes.txt"].map((name) => join(folder(t), name));
    const [colony, wasm] = [new Colony(options), await load(BUILDS.wasm)];
    const { id } = await colony.run("x");
    await colony.save(saved);
    for (const loaded of [Colony.load(saved, options), wasm.Colony.load(readFileSync(saved), options)]) {
      assert.equal(await loaded.feedback(id, 1), true);
    }
    assert.throws(() => Router.load(saved), { code: "damaged_state", message: /a colony, not a router/ });
    assert.throws(() => new wasm.Colony({ ...options, state: saved }), /has no files/);

    writeFileSync(foreign, "my notes");
    await assert.rejects(colony.save(foreign), { code: "damaged_state" });
    assert.throws(() => new Colony({ ...options, state: foreign }), { code: "damaged_state" });
    assert.equal(readFileSync(foreign, "utf8"), "my notes");
  });
});
