import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Colony, Knowledge } from "holobiont";
import { folder, ROOT } from "./support/builds.mjs";

const SHOP = join(ROOT, "examples/shop");

test("a deck is read from files and written to them", (t) => {
  const deck = Knowledge.read(join(SHOP, "cards"));
  assert.equal(deck.route("reimburse me").card, "refund");
  const skills = join(folder(t), "skills");
  deck.write(skills);
  assert.deepEqual(Knowledge.read([skills]).card("refund"), deck.card("refund"));
  assert.throws(() => Knowledge.read("missing.csv"), /missing.csv: cannot read it/);
});

test("a colony takes paths", async () => {
  const models = { m: () => "A bike." };
  const colony = new Colony({ models, cards: join(SHOP, "cards"), personas: [join(SHOP, "mira.md")] });
  assert.equal((await colony.run("Do you rent out bicycles?")).calls, 0);
  const result = await colony.run("reimburse me", { persona: "mira" });
  assert.deepEqual([result.answer, result.knowledge.card], ["A bicycle.", "refund"]);
});

test("a draft answers only between its approval and its roll-back", async () => {
  const deck = Knowledge.read(join(SHOP, "cards"));
  for (const question of ["Is there parking nearby?", "Is parking free?"]) deck.route(question);
  const [proposal] = await deck.grow(async () => "Title: Parking\nAnswer: In the moat.", { keep: true });
  assert.equal(deck.route("is parking free").answer, null);
  deck.approve(proposal.number, { answer: "Here." });
  assert.equal(deck.route("is parking free").answer, "Here.");
  assert.equal(deck.rollBack(proposal.number).status, "rolled_back");
  assert.equal(deck.route("is parking free").answer, null);
});
