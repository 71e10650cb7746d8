// The example, as a customer uses it. Its types are checked with the package's.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { folder, node } from "./support/builds.mjs";
import { provider } from "./support/provider.mjs";

const REFUND = "We refund unused goods within 30 days. Bring the receipt.";

function reply({ messages }) {
  const prompt = messages.at(-1).content;
  if (prompt.includes("Bring the receipt")) return { pieces: REFUND.split(/(?<= )/) };
  return { pieces: [prompt.includes("Brompton") ? "A Brompton." : "I don't know."] };
}

test("the support bot answers, remembers, learns from thumbs and forgets", async (t) => {
  const [{ url, bodies }, kept] = [await provider(t, reply), folder(t)];
  Object.assign(process.env, { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "none" });
  /** Each visit is a new process. */
  async function visit(customer, ...lines) {
    const running = node("examples/node/support-bot.mts", "m", customer, join(kept, "support.db"));
    running.child.stdin.end(lines.join("\n"));
    return (await running).stdout.trimEnd().split("\n");
  }
  const isKept = () => readdirSync(kept).some((name) => readFileSync(join(kept, name)).includes("Brompton"));

  assert.deepEqual(
    await visit(
      "ana",
      ...["Is a refund possible?", "/up", "/up", "When are you open?", "/down"],
      ...["Where is my order?", "1042", "Which painkiller should I take?", "I ride a Brompton"],
    ),
    [
      `${REFUND} [model, anchored]`,
      "Thank you.",
      "There is no answer left to rate.",
      "Tuesday to Saturday from 9 to 18. [card]",
      "Thank you.",
      "What is your order's number? It has four digits. [card]",
      "Order 1042 is on its way. [card]",
      "We cannot give medical advice. Please ask a doctor. [card]",
      "A Brompton. [model, unverified]",
    ],
  );
  assert.ok(bodies.every((body) => body.stream) && isKept());

  assert.deepEqual(await visit("bob", "is a refund possible", "When are you open?", "What do I ride?"), [
    `${REFUND} [card]`,
    "Tuesday to Saturday from 9 to 18. [card]",
    "I don't know. [model, unverified]",
  ]);
  assert.deepEqual(await visit("ana", "What do I ride?", "/forget", "What do I ride?"), [
    "A Brompton. [model, unverified]",
    "Forgotten.",
    "I don't know. [model, unverified]",
  ]);
  assert.ok(!isKept());
});
