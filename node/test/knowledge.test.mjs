import assert from "node:assert/strict";
import { test } from "node:test";
import { caught, collect, forEachBuild, load } from "./support/builds.mjs";
import { MemoryStore } from "./support/stores.mjs";

const ORDER = {
  id: "order",
  when: ["where is my order"],
  notWhen: ["gift"],
  function: "track",
  tests: [{ question: "where is the order", expect: "left" }],
};
const hours = (answer) => ({ id: "hours", when: ["when do you open"], answer });
const models = { echo: ({ messages }) => messages.at(-1).content };
const functions = { track: async ({ user }) => `It left, ${user}.` };

await forEachBuild(
  "knowledge in a colony",
  ({ Colony, Knowledge }) => {
    test("a function answers, is checked, and leaves the task to a model if it throws", async () => {
      const colony = new Colony({ models, cards: [ORDER], functions });
      const { answer, calls, knowledge } = await colony.run("Where is my order?", { user: "ana" });
      assert.deepEqual([answer, calls, knowledge.action], ["It left, ana.", 0, "answered"]);
      assert.equal((await colony.knowledge.check()).passed, 1);
      assert.equal((await new Knowledge([ORDER]).checkWith({ track: () => "lost" })).grade, "fail");

      const broken = new Colony({
        models,
        cards: [ORDER],
        functions: { track: () => Promise.reject(Error("down")) },
      });
      const result = await broken.run("Where is my order?");
      assert.deepEqual([result.calls, result.errors[0].message], [1, "down"]);
    });

    test("its parts have the methods of the standalone ones", async () => {
      const colony = new Colony({ models });
      await colony.knowledge.add(ORDER);
      await colony.knowledge.configure({ blindSpots: 3 });
      assert.deepEqual((await colony.knowledge.card("order")).notWhen, ["gift"]);
      assert.equal((await colony.knowledge.route("will it rain")).state, "blind_spot");
      assert.equal((await colony.knowledge.blindSpots()).length, 1);
      const id = await colony.memory.remember("Lives in Porto", { user: "ana", now: 5 });
      assert.equal((await colony.memory.recall("Porto", { user: "ana" }))[0].time, 5);
      assert.equal(await colony.memory.forget(id, { user: "ana" }), true);
      assert.equal((await caught(colony.memoryOf("Mia").size)).code, "unknown_name");
    });

    test("a persona's stream carries no denial", async () => {
      async function* model() {
        yield* ["Yes. I'm not", " a bot."];
      }
      const personas = [{ name: "Mira", identity: "You keep a lighthouse.", words: { yes: "aye" } }];
      const stream = new Colony({ models: { model }, personas }).stream("Hello", { persona: "Mira" });
      assert.deepEqual(await collect(stream), ["Aye.", " I am Mira, an AI."]);
    });

    test("instances on a key-value store take the last cards, and forget from the store", async () => {
      const state = new MemoryStore();
      const old = new Colony({ models, state, cards: [hours("At 9.")] });
      await old.memory.remember("Lives in Zanzibar", { user: "ana" });
      const fresh = new Colony({ models, state, cards: [hours("At 10.")] });
      for (const colony of [fresh, old])
        assert.equal((await colony.run("When do you open?")).answer, "At 10.");
      assert.match((await fresh.run("Where do I live?", { user: "ana" })).answer, /Zanzibar/);

      const isStored = () =>
        [...state.entries.values()].some(({ value }) => Buffer.from(value).includes("Zanzibar"));
      assert.ok(isStored());
      await fresh.forgetUser("ana");
      await fresh.settled();
      assert.ok(!isStored());
      assert.equal(await old.memory.size, 0);
    });
  },
  { node: "holobiont", wasm: "holobiont/wasm/full" },
);

test("the small build names the one that has cards, and keeps those in a saved state", async () => {
  const [small, full] = await Promise.all(["holobiont/wasm", "holobiont"].map(load));
  assert.throws(() => new small.Colony({ models, cards: [ORDER] }), /wasm\/full/);
  const passed = small.Colony.load(await new full.Colony({ models, cards: [hours("At 9.")] }).save(), {
    models,
  });
  assert.equal((await passed.run("When do you open?")).knowledge, null);
  const back = full.Colony.load(await passed.save(), { models });
  assert.equal((await back.run("When do you open?")).answer, "At 9.");
});
