// CPU time for the 7-call task (3 drafts, 3 revisions, 1 merge) with a model that answers at once.
//
//   npm run build && node bench/overhead.mjs [FOLDER]
//
// The Vercel AI SDK is the one that is installed in FOLDER, or else the package's own.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { brotliCompressSync, gzipSync } from "node:zlib";

const ROUNDS = 3;
const TASK = "Review this function for security faults.";
const [folder = ".", contender] = process.argv.slice(2);
const peer = createRequire(resolve(folder, "package.json"));

let calls = 0;
let prompts;
const page = Buffer.alloc(1024, "lorem ipsum ");

/** 1,024 fresh bytes, which name the call. */
async function model(prompt) {
  prompts?.push(prompt);
  page.latin1Write(`<${++calls}>`);
  return page.latin1Slice();
}

/** The graph by hand, for those that do not run it themselves. */
const byHand = (ask) => async () => {
  const three = (prompt) => Promise.all([ask(prompt), ask(prompt), ask(prompt)]);
  const drafts = await three(TASK);
  const revisions = await three(`${TASK}\nRevise:\n${drafts.join("\n")}`);
  return ask(`${TASK}\nMerge:\n${revisions.join("\n")}`);
};

async function holobiont(specifier) {
  const { Colony, init } = await import(specifier);
  await init?.();
  const colony = new Colony({ models: { instant: (request) => model(request.messages[0].content) } });
  return async () => (await colony.run(TASK, { type: "security", species: "sso" })).answer;
}

async function vercel() {
  const { generateText } = await import(pathToFileURL(peer.resolve("ai")));
  const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };
  const instant = {
    specificationVersion: "v4",
    provider: "bench",
    modelId: "instant",
    supportedUrls: {},
    async doGenerate({ prompt }) {
      const content = [{ type: "text", text: await model(prompt[0].content[0].text) }];
      return { content, finishReason: { unified: "stop" }, usage, warnings: [] };
    },
  };
  const telemetry = { isEnabled: false };
  return byHand(async (prompt) => (await generateText({ model: instant, prompt, telemetry })).text);
}

const PEER = `Vercel AI SDK ${peer("ai/package.json").version}`;
/** Each with enough tasks to run for about half a second, after three times as many to warm up. */
const contenders = {
  "Promise.all": [() => byHand(model), 30_000],
  "Holobiont, Node": [() => holobiont("holobiont"), 10_000],
  "Holobiont, WASM": [() => holobiont("holobiont/wasm"), 10_000],
  [PEER]: [vercel, 1000],
};

function cpuMicroseconds() {
  const { user, system } = process.cpuUsage();
  return user + system;
}

async function measure(prepare, tasks) {
  const launched = cpuMicroseconds();
  const task = await prepare();
  const setUp = (cpuMicroseconds() - launched) / 1000;

  prompts = [];
  assert.ok((await task()).startsWith("<7>"));
  const read = prompts.map(
    (prompt) =>
      prompt
        .match(/(?<=<)\d(?=>)/g)
        ?.sort()
        .join("") ?? "",
  );
  assert.deepEqual(read, ["", "", "", "123", "123", "123", "456"]);
  prompts = undefined;

  for (let turn = 0; turn < 3 * tasks; turn++) await task();
  const [start, before] = [cpuMicroseconds(), calls];
  for (let turn = 0; turn < tasks; turn++) await task();
  const perTask = (cpuMicroseconds() - start) / tasks;
  assert.equal(calls - before, 7 * tasks);
  return { perTask, setUp };
}

function compare() {
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  const env = { ...process.env, DO_NOT_TRACK: "1" };
  for (let round = 0; round < ROUNDS; round++) {
    for (const name in runs) {
      runs[name].push(
        JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), folder, name], { env })),
      );
    }
  }
  const sorted = (name, figure) => runs[name].map((run) => run[figure]).sort((a, b) => a - b);
  const median = (name, figure) => sorted(name, figure)[ROUNDS >> 1];
  console.log(
    `| Node ${process.versions.node} | CPU µs per task | Less CPU than the SDK | Import and set-up, CPU ms |`,
  );
  console.log("|---|--:|--:|--:|");
  for (const name in runs) {
    const [times, time] = [sorted(name, "perTask"), median(name, "perTask")];
    const range = `${times[0].toFixed(1)}–${times.at(-1).toFixed(1)}`;
    const ratio = (median(PEER, "perTask") / time).toFixed(1);
    console.log(
      `| ${name} | ${time.toFixed(1)} (${range}) | ${ratio}x | ${median(name, "setUp").toFixed(0)} |`,
    );
  }
}

function sizes() {
  for (const name of ["holobiont.wasm", "holobiont-full.wasm"]) {
    const bytes = readFileSync(new URL(import.meta.resolve(`holobiont/${name}`)));
    const [gzip, brotli] = [gzipSync(bytes, { level: 9 }), brotliCompressSync(bytes)].map(({ length }) =>
      Math.round(length / 1000),
    );
    console.log(`${name}: ${gzip} KB with gzip, ${brotli} KB with Brotli`);
  }
}

// Each measurement has a process of its own, so that none collects another's garbage.
if (contender) console.log(JSON.stringify(await measure(...contenders[contender])));
else for (const print of [compare, sizes]) print();
