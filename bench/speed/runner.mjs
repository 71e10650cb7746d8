// The runner for JavaScript: `runner.mjs node|wasm|floor|vercel`. `contenders.py` describes what it is told.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const QUALITY = [0.2, 0.4, 0.6, 0.7, 0.5];
const kind = process.argv[2];
const page = Buffer.alloc(1024, "lorem ipsum ");
let [calls, read] = [0, 0];

/** Answers at once with fresh bytes. */
async function fake(prompt) {
  read += prompt.length;
  for (let at = 0, number = ++calls; at < 9; at++, number = Math.trunc(number / 10))
    page[at] = 48 + (number % 10);
  return page.latin1Slice();
}

/** Makes an action, which takes a number of operations and returns the number of their results. */
function each(act, inputs = [null]) {
  let turn = 0;
  return (count) => {
    let results = 0;
    for (const end = turn + count; turn < end; turn++) results += act(inputs[turn % inputs.length], turn);
    return results;
  };
}

/** As `each`, for tasks that resolve to something. */
function awaited(task, atOnce = 1) {
  let turn = 0;
  return async (count) => {
    let results = 0;
    for (const end = turn + count; turn < end; ) {
      if (atOnce === 1) results += Boolean(await task(turn++));
      else results += (await Promise.all(Array.from({ length: atOnce }, () => task(turn++)))).length;
    }
    return results;
  };
}

/** The 7-call task by hand. */
function gathered({ text: [question] }, ask) {
  const three = (prompt) => Promise.all([ask(prompt), ask(prompt), ask(prompt)]);
  const task = async () => {
    const drafts = await three(question);
    const revisions = await three(`${question}\nRevise:\n${drafts.join("\n")}`);
    return ask(`${question}\nMerge:\n${revisions.join("\n")}`);
  };
  return { use: awaited(task) };
}

async function vercel(job) {
  const { generateText } = await import("ai");
  const usage = { inputTokens: { total: 10 }, outputTokens: { total: 5 } };
  const model = {
    specificationVersion: "v4",
    provider: "bench",
    modelId: "instant",
    supportedUrls: {},
    async doGenerate({ prompt }) {
      const content = [{ type: "text", text: await fake(prompt[0].content[0].text) }];
      return { content, finishReason: { unified: "stop" }, usage, warnings: [] };
    },
  };
  const telemetry = { isEnabled: false };
  return gathered(job, async (prompt) => (await generateText({ model, prompt, telemetry })).text);
}

function colony(job, { Colony, Model }) {
  if (job.state && kind === "wasm") return {};
  const { models: listed, ...settings } = JSON.parse(job.config);
  const answer = ({ messages }) => fake(messages[messages.length - 1].content);
  const models = Object.fromEntries(listed.map(({ name, ...prices }) => [name, new Model(answer, prices)]));
  const check = job.check && ((_, answer) => answer.length > 0);
  const colony = new Colony({ ...settings, models, check, state: job.state?.[0] });
  const [{ text }, options] = [job, job.options.map((line) => JSON.parse(line))];
  const task = (turn) => colony.run(text[turn % text.length], options[turn % options.length]);
  const run = awaited(task, Number(job.at_once ?? 1));
  let events = 0;
  if (job.listen) colony.listen(() => events++);
  return {
    async use(count) {
      events = 0;
      return (await run(count)) + events;
    },
    reload: awaited(async () => (await Colony.load(await colony.save(), { models }).close()) ?? true),
    report: awaited(() => colony.report()),
  };
}

function router({ config, text, options }, { Router }) {
  const router = new Router(JSON.parse(config));
  const use = (text, turn) => {
    const { id, arm } = router.choose({ type: options[turn % options.length], text });
    return router.feedback(id, { quality: QUALITY[arm % QUALITY.length], cost: 0.002 });
  };
  return { use: each(use, text) };
}

function stage({ subject: [subject], config = "[]", stored, label, text }, { Intuition, Knowledge, Memory }) {
  const deck = JSON.parse(config);
  const build = () => {
    if (subject === "cards") return new Knowledge(deck);
    const made = subject === "intuition" ? new Intuition() : new Memory();
    for (const [at, text] of stored.entries()) {
      if (subject === "intuition") made.teach(text, label[at]);
      else made.remember(text, { episode: label[at] });
    }
    return made;
  };
  const made = build();
  const use = {
    intuition: (text) => made.guess(text).label !== null,
    cards: (text) => made.route(text).card !== null,
    memory: (text) => made.recall(text, { k: 10 }).length,
  };
  return {
    use: each(use[subject], text),
    build: each(() => Boolean(build())),
    reload: each(() => Boolean(made.constructor.load(made.save()))),
  };
}

function compare({ config }, { compare }) {
  const rows = JSON.parse(config);
  return { compare: each(() => compare(rows, { seeds: 2 }).contenders.length) };
}

async function holobiont(job) {
  const library = await import(kind === "node" ? "holobiont" : `holobiont/wasm${job.full ? "/full" : ""}`);
  await library.init?.();
  const makers = { colony, router, compare, intuition: stage, cards: stage, memory: stage };
  return makers[job.subject]?.(job, library) ?? {};
}

function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

const prepare = { node: holobiont, wasm: holobiont, floor: (job) => gathered(job, fake), vercel }[kind];
let actions = {};
for await (const order of createInterface({ input: process.stdin })) {
  const [, name, argument] = order.match(/(\w+) (.*)/);
  if (name === "open") {
    const job = {};
    for (const [, key, value] of readFileSync(argument, "utf8").matchAll(/(\w+)\t([^\n]*)\n/g)) {
      job[key] ??= [];
      job[key].push(value);
    }
    actions = await prepare(job);
    console.log(Object.keys(actions).join(" "));
  } else {
    const [callsBefore, readBefore, start] = [calls, read, cpuSeconds()];
    const results = await actions[name](Number(argument));
    console.log([start, cpuSeconds(), calls - callsBefore, read - readBefore, results].join(" "));
  }
}
