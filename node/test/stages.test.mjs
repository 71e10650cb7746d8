import assert from "node:assert/strict";
import { test } from "node:test";
import { forEachBuild, load } from "./support/builds.mjs";

const LESSONS = [
  ["my card was declined", "payments"],
  ["the payment did not go through", "payments"],
  ["where is my parcel", "shipping"],
  ["the delivery is late", "shipping"],
];
const CARDS = [
  {
    id: "refund",
    title: "Refunds",
    when: ["how do I get my money back", "can I have a refund"],
    answer: "Yes.",
  },
  { id: "hours", title: "Opening hours", when: ["when are you open"], answer: "Nine to five." },
];

const builds = { node: "holobiont", wasm: "holobiont/wasm/full" };
await forEachBuild(
  "stages on their own",
  ({ Colony, Intuition, Knowledge, Memory }) => {
    test("intuition learns labels, saves them and forgets them", () => {
      const net = new Intuition({ seed: 1, maxTypes: 8 });
      for (const [text, label] of LESSONS) net.teach(text, label);
      net.configure({ precision: 0.9 });
      const loaded = Intuition.load(net.save());
      assert.deepEqual(loaded.guess("my card bounced"), net.guess("my card bounced"));
      assert.deepEqual([loaded.guess("my card bounced").label, loaded.settings().maxTypes], ["payments", 8]);
      assert.deepEqual([net.forget({ label: "payments" }), net.labels()], [2, ["shipping"]]);
    });

    test("intuition learns from a function or a model, also many texts at once", async () => {
      const net = new Intuition({ teacher: async (text) => new Map(LESSONS).get(text) ?? null });
      const rounds = await Promise.all(LESSONS.map(([text]) => net.contemplate(text)));
      assert.deepEqual(
        rounds.map(({ label }) => label),
        LESSONS.map(([, label]) => label),
      );
      assert.equal(net.guess("my parcel is late").label, "shipping");
      assert.equal((await net.contemplate("what a fine day")).label, null);
      const model = ({ maxTokens }) => ReadableStream.from(maxTokens > 0 ? ["ship", "ping"] : []);
      assert.equal((await net.metacontemplate("no van came", { model })).label, "shipping");
    });

    test("a teacher that fails or is aborted teaches nothing", async () => {
      const [net, controller] = [new Intuition(), new AbortController()];
      const failed = await net.contemplate("x", { teacher: () => Promise.reject(new Error("asleep")) });
      assert.deepEqual([failed.verdict, failed.failure], ["unsure", "asleep"]);
      assert.match(
        (await net.contemplate("x", { model: () => ({ content: "a" }) })).failure,
        /unknown field/,
      );
      const teacher = () => controller.abort() ?? "late";
      await assert.rejects(net.contemplate("x", { teacher, signal: controller.signal }), {
        name: "AbortError",
      });
      assert.deepEqual(net.labels(), []);
    });

    test("a colony types untyped tasks by what it is taught", async () => {
      const colony = new Colony({ models: { model: () => "x" }, intuition: { maxTypes: 8 } });
      for (const [text, label] of LESSONS) await colony.teach(text, label);
      await colony.consolidate();
      assert.equal((await colony.guess("my card bounced")).label, "payments");
      const { type, typedBy } = await colony.run("my card was declined");
      assert.deepEqual(
        [type, typedBy, await colony.forget({ label: "shipping" })],
        ["payments", "network", 2],
      );
    });

    test("cards route a question, learn from feedback and note what they lack", () => {
      const cards = new Knowledge(CARDS);
      const { state, card, answer } = cards.route("can I have a refund?");
      assert.deepEqual([state, card, answer], ["accept", "refund", "Yes."]);
      assert.equal(cards.route("zebra quantum marmalade").state, "blind_spot");
      assert.equal(cards.blindSpots().length, 1);
      cards.feedback("is the shop shut on sunday", "hours");
      const loaded = Knowledge.load(cards.save());
      assert.equal(loaded.route("is the shop shut on sunday").card, "hours");
      assert.deepEqual(
        [loaded.remove("hours").title, loaded.size, loaded.card("hours")],
        ["Opening hours", 1, null],
      );
      assert.throws(() => new Knowledge([{ ...CARDS[0], when: 7 }]), /when/);
    });

    test("memory recalls for each user apart, and forgets", () => {
      const memory = new Memory();
      memory.remember("Ana moved to Porto in May", { id: "m1", episode: "chat-7", now: new Date(1e12) });
      memory.remember("Ana lives in Oslo", { user: "bo" });
      const loaded = Memory.load(memory.save());
      assert.deepEqual(
        loaded.recall("where does Ana live?", { k: 5 }).map(({ id, time }) => [id, time]),
        [["m1", 1e12]],
      );
      assert.deepEqual(
        loaded.timeline({ user: "bo" }).map(({ text }) => text),
        ["Ana lives in Oslo"],
      );
      assert.throws(() => loaded.forget("m1", { usr: "bo" }), { code: "invalid_value" });
      assert.deepEqual([loaded.forgetUser("bo"), loaded.forget("m1"), loaded.size], [1, true, 0]);
    });
  },
  builds,
);

test("what a stage saves in one build loads in the other", async () => {
  const [node, wasm] = [await load(builds.node), await load(builds.wasm)];
  const net = new node.Intuition();
  for (const [text, label] of LESSONS) net.teach(text, label);
  assert.deepEqual(wasm.Intuition.load(net.save()).guess("late parcel"), net.guess("late parcel"));
  const cards = new wasm.Knowledge(CARDS);
  assert.deepEqual(node.Knowledge.load(cards.save()).route("money back"), cards.route("money back"));
});
