// Records outcomes.jsonl: every task of the tour, answered once by each local model.
//
//   node wasm/demo/record.mjs [HOLOBIONT] [FOLDER]
//
// HOLOBIONT is the command. FOLDER holds the runs, so a recording that was interrupted goes on.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const [command = "holobiont", folder = here("../../results/demo")] = process.argv.slice(2);
const tour = here("../../examples/tasks/tour.jsonl");

const rows = new Map();
mkdirSync(folder, { recursive: true });
for (const model of ["smollm2-135m", "smollm2-360m"]) {
  const [config, out] = [join(folder, `${model}.json`), join(folder, model)];
  const settings = {
    models: { [model]: { provider: "local" } },
    compete: ["solo"],
    mechanisms: { traits: false, mutation: false },
  };
  writeFileSync(config, JSON.stringify(settings));
  execFileSync(command, ["run", tour, "--config", config, "--species", "solo", "--out", out], {
    stdio: "inherit",
  });
  for (const line of readFileSync(join(out, "answers.jsonl"), "utf8").trim().split("\n")) {
    const { id, type, text, expected, quality, cost, input_tokens, output_tokens, answer } = JSON.parse(line);
    if (!rows.has(id)) rows.set(id, { id, type, text, expected, outcomes: {} });
    rows.get(id).outcomes[model] = { quality, cost: +cost.toFixed(2), input_tokens, output_tokens, answer };
  }
}
writeFileSync(
  here("outcomes.jsonl"),
  Array.from(rows.values(), (row) => `${JSON.stringify(row)}\n`).join(""),
);
