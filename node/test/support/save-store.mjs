// `node save-store.mjs VERSION` keeps what this release writes to a key-value store, for later ones to open.

import { writeFileSync } from "node:fs";
import { Colony } from "holobiont";
import { MemoryStore } from "./stores.mjs";

const state = new MemoryStore();
const colony = new Colony({
  models: { large: () => "42", small: () => "41" },
  cards: [{ id: "refund", when: ["I want a refund"], answer: "Within 30 days." }],
  personas: [{ name: "Mira", identity: "You keep a lighthouse." }],
  budget: { calls: 500 },
  state,
});
for (let turn = 0; turn < 30; turn++) await colony.run("Add 17 and 25.", { type: "sum", expected: "42" });
await colony.teach("translate this into French", "translation");
await colony.memory.remember("Ana lives in Porto", { user: "ana", id: "home" });
const { id: waiting } = await colony.run("Add 2 and 40.", { type: "sum", key: "kept" });
const { calls } = (await colony.status()).spent;
await colony.settled();

const entries = [...state.entries].map(([key, { value, version }]) => {
  return { key, version, value: Buffer.from(value).toString("base64") };
});
const file = new URL(`../states/${process.argv[2]}.jsonl`, import.meta.url);
const lines = [{ waiting, calls }, ...entries].map((line) => JSON.stringify(line));
writeFileSync(file, lines.join("\n"), { flag: "wx" });
