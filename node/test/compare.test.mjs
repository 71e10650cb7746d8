import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { compare } from "holobiont";
import { forEachBuild, ROOT } from "./support/builds.mjs";

const FILE = `${ROOT}/wasm/demo/outcomes.jsonl`;
const ROWS = readFileSync(FILE, "utf8").trim().split("\n").map(JSON.parse);
const SETTINGS = { baseline: "smollm2-360m", seeds: 3, costWeight: 0.3 };

await forEachBuild(
  "a comparison",
  (api) => {
    test("of rows is that of their file, bit for bit", () => {
      const evaluation = api.compare(ROWS, SETTINGS);
      assert.deepEqual(evaluation, compare(FILE, SETTINGS));
      const small = evaluation.contenders.find(({ name }) => name === "smollm2-135m");
      assert.ok(small.gain.high < 0 && small.saving.low > 0.5 && small.atEqualCost);
      assert.ok(`${evaluation}`.endsWith(evaluation.recommendation.text));
    });

    test("names the row at fault", () => {
      const rows = [ROWS[0], { id: 7, arm: "a", quality: 85 }];
      assert.throws(() => api.compare(rows), { code: "invalid_value", message: /^outcomes:2: / });
    });
  },
  { node: "holobiont", wasm: "holobiont/wasm/full" },
);
