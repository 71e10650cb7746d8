// The report of `holobiont viz`, made by the command and opened from the disk in real Chromium.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { build } from "esbuild";
import { options } from "../../holobiont/web/build.mjs";
import { node } from "./support/builds.mjs";
import { button, cells, desk, HOSTILE, open, shows } from "./support/pages.mjs";

const jsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const numbered = (count, rest = () => ({})) =>
  Array.from({ length: count }, (_, at) => ({
    id: `t${at}`,
    type: at % 2 ? "hard" : "easy",
    text: `Solve task-${at}.`,
    expected: 1000 + at,
    ...rest(at),
  }));

/** `large` is always right, and `small` only on the easy tasks. */
function pupil(model, prompt) {
  const number = Number(prompt.match(/task-(\d+)/)?.[1]);
  return String(model === "large" || number % 2 === 0 ? 1000 + number : 7);
}

async function report(t, tasks, { reply = pupil, head, flags = "", view } = {}) {
  const { cwd, run } = await desk(t, reply, head);
  writeFileSync(join(cwd, "tasks.jsonl"), jsonLines(tasks));
  await run(`run tasks.jsonl --config c.toml --out out ${flags}`.trim());
  await run("viz out");
  const file = join(cwd, "out/report.html");
  const page = await open(t, pathToFileURL(file).href, { offline: true, ...view });
  await page.waitForSelector(".tasks");
  return { page, file, run, read: (name) => readFileSync(join(cwd, "out", name), "utf8") };
}

test("the bundle is current, and its source type-checks", async () => {
  for (const { path, text } of (await build({ ...options, write: false })).outputFiles) {
    assert.ok(text === readFileSync(path, "utf8"), `${path} is out of date: run \`npm run build:web\``);
  }
  await node("node_modules/typescript/bin/tsc", "-p", "holobiont/web").catch(({ stdout }) =>
    assert.fail(stdout),
  );
});

test("a swarm that got mostly easy tasks is not flattered", async (t) => {
  const model = (at) => ((at % 2 ? at < 10 : at >= 10) ? "small" : "large");
  const tasks = numbered(100, (at) => ({ species: "solo", allow: [model(at)] }));
  const { page } = await report(t, tasks);
  assert.deepEqual(await page.locator(".figures b").allTextContents(), ["100", "95%", "$0.0055", "$0.55"]);
  // Its own mean is 90%.
  const swarms = async () => (await cells(page, "#frontier")).map((row) => row.join(" ").replace(/^\d/, ""));
  assert.deepEqual(await swarms(), [
    "The colony 100 95% $0.0055",
    "largefrontier 50 100% $0.01",
    "smallfrontier 50 50% $0.001",
  ]);
  assert.deepEqual(await cells(page, "#winners"), [
    ["easy", "100% of 5\ncost $0.01", "100% of 45\ncost $0.001"],
    ["hard", "100% of 45\ncost $0.01", "0% of 5\ncost $0.001"],
  ]);
  assert.deepEqual(await page.$$eval("#winners .leads", (all) => all.map((cell) => cell.cellIndex)), [2, 1]);

  await page.getByLabel("Type shown in the charts").selectOption("easy");
  assert.deepEqual((await swarms()).slice(1), ["smallfrontier 45 100% $0.001", "large 5 100% $0.01"]);
  await page.locator("#learning .plot").first().hover();
  await shows(page, ".probe", "100% latest");
});

test("tasks can be found, and open from the keyboard or from a link", async (t) => {
  const { page, read } = await report(t, numbered(60), { flags: "--concurrency 1" });
  const answers = read("answers.jsonl").trim().split("\n").map(JSON.parse);
  await button(page, "Next").click();
  await shows(page, ".pager", "16 to 30 of 60 tasks");
  await page.getByLabel("Result").selectOption("Quality of 50% or more");
  await page.getByLabel("Type of task").selectOption("hard");
  const right = answers.filter(({ type, quality }) => type === "hard" && quality === 1);
  await shows(page, ".pager", `of ${right.length} task`);
  await page.getByLabel("Result").selectOption("Any result");
  await page.getByLabel("Search tasks").fill("TASK-59");
  await button(page, "t59").press("Enter");
  await shows(page, "dialog .reason", `Chose ${answers[59].swarm} because`);
  assert.equal((await cells(page, "dialog")).length, answers[59].why.candidates.length);

  await page.reload();
  await shows(page, "dialog .texts", "Solve task-59.");
  await page.keyboard.press("Escape");
  await page.waitForURL(/#tasks$/);
  await page.goto(page.url().replace("#tasks", "#task=none"));
  await shows(page, "dialog .error", "has none with this id");
});

test("the paper's run shows its trails, a succession, and calls in their stages", async (t) => {
  const head = "[experiment]\nkill_queen_after = 4";
  const { page, read } = await report(
    t,
    numbered(8, () => ({ type: "code" })),
    { head, flags: "--policy paper -j 1" },
  );
  const queens = await page.getByRole("img", { name: /^Queen/ }).getAttribute("aria-label");
  assert.match(queens, /queen, from task 1; interregnum, from task 5; (small|large), from task 5$/);
  const [[species, tau]] = Object.entries(JSON.parse(read("tau-meta.json")).code).sort(
    ([, a], [, b]) => b - a,
  );
  assert.equal(
    await page.locator("#trails-meta li").first().textContent(),
    species.slice(2) + tau.toFixed(2),
  );
  for (const scale of ["meta", "app", "agent"]) {
    assert.ok((await page.locator(`#trails-${scale} polyline`).count()) >= 2, scale);
  }
  await button(page, "t7").click();
  await page.waitForSelector(".graph");
  const stages = await page.$$eval(".graph li", (rows) => rows.map((row) => row.children.length));
  assert.deepEqual(stages, { "s-aco": [3, 1], "s-abc": [1, 2, 1], "s-sso": [3, 3, 1] }[species]);
  await page.locator(".call summary").last().click();
  await shows(page, ".call details[open]", "Solve task-7.");
});

test("a task shows what the cards did, and --no-text keeps none of its words", async (t) => {
  const head = '[[cards]]\nid = "hours"\ntitle = "Hours"\nwhen = ["when do you open"]\nanswer = "At nine."\n';
  const asked = { id: "lone", type: "easy", text: "When do you open?", expected: "nine" };
  const other = { id: "other", type: "hard", text: "Do you open zanzibar accounts?", expected: "no" };
  const { page, run, read } = await report(t, [asked, other, ...numbered(10)], { head });
  await button(page, "lone").click();
  await shows(page, "dialog .knowledge", "The card “hours” answered alone");
  await shows(page, "dialog", "No model was called.");
  assert.doesNotMatch(await page.locator("body").innerText(), /NaN|undefined|Infinity|null/);

  await run("viz out --no-text");
  await page.reload();
  await shows(page, "dialog .knowledge", "answered alone");
  const blocks = read("report.html").matchAll(/type="text\/plain" id="[^"]+">([^<]+)</g);
  const unpacked = Array.from(blocks, ([, block]) => inflateSync(Buffer.from(block, "base64"))).join();
  assert.match(unpacked, /"action":"answered"/);
  assert.doesNotMatch(unpacked, /zanzibar|you open/i);
});

test("all text stays text, nothing is loaded, and the policy holds", async (t) => {
  const tasks = [
    { id: `${HOSTILE}&%+#`, type: "<i>x</i>", text: HOSTILE, expected: HOSTILE, species: "aco" },
    { id: "constructor", type: "__proto__", text: "plain", expected: "plain" },
  ];
  const { page } = await report(t, tasks, { reply: () => HOSTILE });
  await button(page, tasks[0].id).click();
  await page.waitForSelector(".graph");
  assert.deepEqual(await page.locator(".call .reply").allTextContents(), Array(4).fill(HOSTILE));
  assert.deepEqual(
    (await cells(page, "#winners")).map(([type]) => type),
    ["<i>x</i>", "__proto__"],
  );
  assert.equal(await page.locator(":is(main, dialog) :is(img, script, h1, i)").count(), 0);
  assert.equal(await page.evaluate(() => window.hacked), undefined);
  assert.deepEqual(page.sent.filter((url) => !url.startsWith("data:")).length, 1);

  await assert.rejects(
    page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>")),
    /Trusted/,
  );
  await assert.rejects(
    page.evaluate(() => fetch("data:,x")),
    /Failed to fetch/,
  );
  page.errors.length = 0;
});

test("it fits a phone, in the dark, with long words and no scores", async (t) => {
  const view = { viewport: { width: 360, height: 700 }, colorScheme: "dark", hasTouch: true };
  const tasks = numbered(6, (at) => ({
    expected: undefined,
    type: "long".repeat(15),
    id: `${at}`.repeat(90),
  }));
  const { page } = await report(t, tasks, { reply: () => "w".repeat(50_000), view });
  await shows(page, "#frontier", "No answer has a score yet");
  await page.locator(".tasks tbody tr").first().tap();
  await button(page, "Show all 50,000 characters").first().tap();
  const { widths, background } = await page.evaluate(() => ({
    widths: ["html", "dialog .body"].map((part) => document.querySelector(part).scrollWidth),
    background: getComputedStyle(document.body).backgroundColor,
  }));
  assert.ok(
    widths.every((width) => width <= 360),
    String(widths),
  );
  assert.ok(background.match(/\d+/g).every((channel) => channel < 64));
  assert.doesNotMatch(await page.locator("main").innerText(), /NaN|undefined|Infinity/);
});

test("a file that was cut short shows its charts, and says why a task does not open", async (t) => {
  const { page, file } = await report(t, numbered(4));
  const text = readFileSync(file, "utf8");
  writeFileSync(file, text.slice(0, text.lastIndexOf("<script")));
  await page.reload();
  await button(page, "t1").click();
  await shows(page, "dialog .error", "the file is cut short");
});
