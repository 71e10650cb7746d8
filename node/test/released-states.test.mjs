// What each release wrote to a key-value store must open whole. Python's tests hold the other stores.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { Colony } from "holobiont";
import { MemoryStore } from "./support/stores.mjs";

const folder = new URL("states/", import.meta.url);
for (const name of readdirSync(folder)) {
  test(`the store in ${name} opens`, async () => {
    const lines = readFileSync(new URL(name, folder), "utf8").split("\n");
    const [{ waiting, calls }, ...entries] = lines.map((line) => JSON.parse(line));
    const state = new MemoryStore();
    for (const { key, version, value } of entries) {
      state.entries.set(key, { version, value: Buffer.from(value, "base64") });
    }
    const colony = new Colony({ models: { large: () => "42", small: () => "41" }, state });
    assert.equal((await colony.status()).spent.calls, calls);
    assert.equal((await colony.fossils()).length, 30);
    assert.equal((await colony.resumable())[0].key, "kept");
    assert.equal((await colony.guess("translate this into French")).label, "translation");
    assert.equal((await colony.memory.recall("where does Ana live", { user: "ana" }))[0].id, "home");
    assert.equal((await colony.personas())[0].name, "Mira");
    assert.equal((await colony.run("I want a refund")).answer, "Within 30 days.");
    assert.equal(await colony.feedback(waiting, 1), true);
    await colony.close();
  });
}
