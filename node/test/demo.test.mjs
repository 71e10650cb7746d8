// The browser demo in real Chromium, served by its own command. Claims about learning leave wide margins.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { ROOT } from "./support/builds.mjs";
import { listen } from "./support/stores.mjs";

const KEY = "sk-demo-0123456789abcdef";
const HOSTILE = '<img src=x onerror="window.hacked=1"><script>window.hacked=1</script></p><h1>x';

const server = spawn(process.execPath, [join(ROOT, "wasm/demo/serve.mjs"), "--port", "0"], {
  stdio: ["ignore", "pipe", "inherit"],
});
after(() => server.kill());
const { value: greeting } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
const [SITE] = greeting.match(/http:\/\/127\.0\.0\.1:\d+\//);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

async function jsonLines(path) {
  const text = await readFile(join(ROOT, path), "utf8");
  return text.trim().split("\n").map(JSON.parse);
}
const RECORDED = await jsonLines("wasm/demo/outcomes.jsonl");

/** The page, paused unless `options` allow motion. An uncaught error in it fails the test. */
async function open(t, options = {}) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(240_000);
  const [page, errors] = [await context.newPage(), []];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    errors.push(await page.textContent("#failure"));
    await context.close();
    assert.deepEqual(errors, [""]);
  });
  await page.goto(`${SITE}?seed=1`);
  await page.waitForSelector("#trails table");
  return page;
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const count = async (page) => Number(await page.textContent("#count"));
const reach = (page, tasks) =>
  page.waitForFunction((tasks) => Number(document.querySelector("#count").textContent) >= tasks, tasks);
const paused = (page) => page.waitForSelector("body[data-state=paused]");
const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** Plays at least so many more tasks, and gives the figures of the three contenders. */
async function play(page, tasks) {
  const goal = (await count(page)) + tasks;
  await page.getByLabel("Fast").check();
  await button(page, "Play").click();
  await reach(page, goal);
  await button(page, "Pause").click();
  await paused(page);
  const [colony, fixed, paper] = await page.$$eval("#scores tr", (rows) =>
    rows.map(({ cells: [name, ...cells] }) => {
      const [right, cost, score] = cells.map((cell) => Number.parseFloat(cell.textContent));
      return { name: name.textContent, right, cost, score };
    }),
  );
  return { colony, fixed, paper };
}

/** The arm that most of each type's latest tasks went to. */
function favourites(page) {
  return page.$eval("#trails table", ({ rows: [head, ...rows] }) =>
    Object.fromEntries(
      rows.map((row) => [
        row.cells[0].textContent,
        head.cells[row.querySelector(".leads")?.cellIndex]?.textContent,
      ]),
    ),
  );
}

function recordedMean(model, field) {
  return (
    RECORDED.reduce((sum, { outcomes }) => sum + outcomes[`smollm2-${model}`][field], 0) / RECORDED.length
  );
}

/** Fills in the form for a mock endpoint, whose `reply` gives a text, or a status and a body. */
async function connect(t, page, reply) {
  const requests = [];
  const url = await listen(t, async (request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", "authorization, content-type");
    if (request.method === "OPTIONS") return response.end();
    const body = await json(request);
    requests.push({ url: request.url, authorization: request.headers.authorization, body });
    const given = await reply(body, response);
    const [status, answer] = Array.isArray(given)
      ? given
      : [200, { choices: [{ message: { content: given } }] }];
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  await page.getByLabel("Address").fill(`${url}/v1/`);
  await page.getByLabel("Models, with commas").fill("mock");
  await page.getByLabel("Key, if it needs one").fill(KEY);
  return requests;
}

test("the recording has both models' outcomes for every task of the tour", async () => {
  const tasks = RECORDED.map(({ outcomes, ...task }) => {
    assert.deepEqual(Object.keys(outcomes), ["smollm2-135m", "smollm2-360m"]);
    return task;
  });
  assert.deepEqual(tasks, await jsonLines("examples/tasks/tour.jsonl"));
});

test("the demo type-checks", async () => {
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "wasm/demo"];
  await promisify(execFile)(process.execPath, tsc, { cwd: ROOT }).catch(({ stdout }) => assert.fail(stdout));
});

test("the colony learns, beside a fixed model whose figures are the recording's", async (t) => {
  const page = await open(t);
  assert.match(await page.textContent(".notice"), /replay.*recorded from two real local models/s);
  assert.equal(await page.locator("#trails .unknown").count(), 12);

  const { colony, fixed, paper } = await play(page, 360);
  const model = fixed.name.match(/\d+M$/)[0].toLowerCase();
  assert.ok(Math.abs(fixed.right - 100 * recordedMean(model, "quality")) <= 0.51);
  assert.ok(Math.abs(fixed.cost - recordedMean(model, "cost")) <= 0.51);
  assert.ok(colony.score > fixed.score, JSON.stringify({ colony, fixed }));
  assert.ok(paper.right > 50 && paper.cost > 50);
  assert.match((await favourites(page))["past tense"], /360M|cascade/);
  assert.equal(await page.locator("#charts polyline[points*=' ']").count(), 6);

  await button(page, "Start over").click();
  await shows(page, "#count", /^0$/);
  assert.equal(await page.locator("#trails .unknown").count(), 12);
});

test("without the cascade, easy types go to the small model and hard ones to the large", async (t) => {
  const page = await open(t);
  await page.getByLabel("Allowed").uncheck();
  // One run can be unlucky in its first draws, so it has three.
  const seen = [];
  while (seen.length < 3 && !seen.includes("135M 360M")) {
    await button(page, "Start over").click();
    await shows(page, "#count", /^0$/);
    await play(page, 300);
    const { capital, "past tense": pastTense } = await favourites(page);
    seen.push(`${capital} ${pastTense}`);
  }
  assert.ok(seen.includes("135M 360M"), seen.join(", "));
});

test("a higher cost weight buys cheaper answers, and keeps the trails", async (t) => {
  const page = await open(t);
  await page.getByLabel("Cost weight").fill("0");
  const before = await play(page, 240);
  assert.match(before.fixed.name, /360M/);

  const tasks = await count(page);
  await page.getByLabel("Cost weight").fill("1");
  await button(page, "Step").click();
  await reach(page, tasks + 1);
  assert.equal(await page.locator("#trails tbody tr", { hasText: "cost" }).count(), 4);

  const { colony, fixed } = await play(page, 240);
  assert.match(fixed.name, /135M/);
  assert.ok(colony.cost < 0.85 * before.colony.cost, JSON.stringify([before.colony, colony]));
});

test("the colony leaves a degraded model, and the page calls the failures simulated", async (t) => {
  const page = await open(t);
  await page.getByLabel("Allowed").uncheck();
  await play(page, 120);
  assert.ok(await page.isHidden("#simulated"));
  await page.getByRole("checkbox", { name: "135M" }).check();
  const { colony } = await play(page, 300);
  assert.ok(await page.isVisible("#simulated"));
  assert.ok(colony.right > 65, JSON.stringify(colony));
  assert.equal((await favourites(page)).capital, "360M");

  await page.getByRole("checkbox", { name: "360M" }).check();
  const ruined = await play(page, 125);
  assert.deepEqual([ruined.colony.right, ruined.fixed.right, ruined.paper.right], [0, 0, 0]);
});

test("with the queen dead, tasks wait until an heir is elected, even while paused", async (t) => {
  const page = await open(t);
  await play(page, 20);
  const tasks = await count(page);
  await button(page, "Kill the queen").click();
  await shows(page, "#queen", "Interregnum");
  await page.getByLabel("Cost weight").fill("0.5");
  await shows(page, "#calls", "This task waits");
  assert.equal(await count(page), tasks);

  await shows(page, "#queen", /(135|360)M took over/);
  assert.ok(Number((await page.textContent("#queen")).match(/after (\d+) s/)[1]) >= 15);
  await paused(page);
  assert.equal(await count(page), tasks + 1);
  await play(page, 5);
});

test("it plays by itself, shows a call while it runs, and pauses", async (t) => {
  const page = await open(t, { reducedMotion: "no-preference" });
  await reach(page, 2);
  await page.getByLabel("Slow").check();
  await page.waitForFunction(() => document.querySelector("#calls .call.running"));
  await button(page, "Pause").click();
  await paused(page);
  const [tasks, shown] = [await count(page), await page.textContent("#calls")];
  const row = RECORDED.find(({ text }) => shown.includes(text));
  assert.ok(Object.values(row.outcomes).some(({ answer }) => shown.includes(answer)));
  await page.waitForTimeout(3000);
  assert.equal(await count(page), tasks);
});

test("every control works from the keyboard, and reduced motion starts paused", async (t) => {
  const page = await open(t);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await paused(page);
  await press("Tab", "Tab", "Enter");
  await shows(page, "#count", /^1$/);
  await press("Tab", "Space");
  await shows(page, "#count", /^0$/);
  await press("Tab", "ArrowRight");
  assert.ok(await page.getByLabel("Fast").isChecked());
  await press("Tab", "ArrowRight");
  await shows(page, "#weight-value", "0.35");
  await press("Tab", "Space");
  await page.locator("#trails th", { hasText: "cascade" }).waitFor({ state: "detached" });
  await press("Tab", "Space");
  await page.waitForSelector("#simulated");
  await press("Tab", "Tab", "Enter");
  await shows(page, "#queen", "Interregnum");
  assert.equal(await page.evaluate(() => document.activeElement.id), "kill");

  // Starting over does not wait for the succession.
  await press(...Array(6).fill("Shift+Tab"), "Enter", "Shift+Tab", "Shift+Tab", "Space");
  await reach(page, 10);
  assert.match(await page.textContent("#queen"), /^She starts/);
});

test("it fits a phone, in the dark, with a long reply", async (t) => {
  const page = await open(t, { viewport: { width: 375, height: 700 }, colorScheme: "dark", hasTouch: true });
  await play(page, 20);
  await connect(t, page, () => "w".repeat(600));
  await button(page, "Learn from 8 tasks").tap();
  await shows(page, "#live-status", "Done");
  const { width, background } = await page.evaluate(() => ({
    width: document.documentElement.scrollWidth,
    background: getComputedStyle(document.body).backgroundColor,
  }));
  assert.equal(width, 375);
  assert.ok(background.match(/\d+/g).every((channel) => channel < 64));
});

test("a species runs on the visitor's endpoint, and all text stays text", async (t) => {
  const page = await open(t);
  const requests = await connect(t, page, () => HOSTILE);
  await page.getByLabel("Models, with commas").fill("<i>mock</i>");
  await page.fill("#text", HOSTILE);
  await page.selectOption("#species", "sso");
  await button(page, "Run this task").click();
  await shows(page, "#live-calls .verdict", "7 calls");

  const stages = await page.$$eval("#live-calls li", (rows) => rows.map((row) => row.children.length));
  assert.deepEqual(stages, [3, 3, 1]);
  assert.deepEqual(await page.locator("#live-calls .call p").allTextContents(), Array(7).fill(HOSTILE));
  assert.equal(await page.locator("#live-calls :is(img, script, h1, i)").count(), 0);
  assert.equal(await page.evaluate(() => window.hacked), undefined);
  assert.deepEqual(
    requests.map(({ url, authorization, body }) => [url, authorization, body.model, body.max_tokens]),
    Array(7).fill(["/v1/chat/completions", `Bearer ${KEY}`, "<i>mock</i>", 512]),
  );
});

test("the tour's tasks are scored on the endpoint, and leave trails", async (t) => {
  const page = await open(t);
  const requests = await connect(t, page, ({ messages }) => {
    return RECORDED.find(({ text }) => messages.at(-1).content.includes(text)).expected;
  });
  await page.selectOption("#species", "solo");
  await button(page, "Learn from 8 tasks").click();
  await shows(page, "#live-status", "Calls so far: 8.");
  await shows(page, "#live-calls .verdict", /right$/);
  assert.equal(requests.length, 8);
  assert.equal(await page.locator("#live-trails .known").count(), 4);
  assert.equal(await count(page), 0);
});

test("Stop ends a call that hangs", async (t) => {
  const page = await open(t);
  const { promise: arrived, resolve } = Promise.withResolvers();
  const requests = await connect(t, page, (_, response) => {
    resolve({ closed: once(response, "close") });
    return new Promise(() => {});
  });
  await page.selectOption("#species", "solo");
  await button(page, "Learn from 8 tasks").click();
  const { closed } = await arrived;
  await button(page, "Stop").click();
  await shows(page, "#live-status", "Stopped");
  await closed;
  assert.equal(requests.length, 1);
});

test("the key reaches no storage, address, log or message, and is gone after a reload", async (t) => {
  const [page, seen] = [await open(t), []];
  page.on("console", (message) => seen.push(message.text()));
  page.on("request", (request) => seen.push(request.url(), request.postData()));
  const requests = await connect(t, page, () => [401, { error: { message: `Bad key ${KEY} ${HOSTILE}` } }]);
  await page.getByLabel("Key, if it needs one").press("Enter");
  await shows(page, "#live-error", "Bad key [key] <img");
  assert.equal(requests[0].authorization, `Bearer ${KEY}`);

  const stored = await page.evaluate(async () => [
    localStorage.length + sessionStorage.length + document.cookie.length,
    (await indexedDB.databases()).length + (await caches.keys()).length,
  ]);
  assert.deepEqual(stored, [0, 0]);
  assert.ok(![...seen, page.url(), await page.content()].join().includes(KEY));
  await page.reload();
  assert.equal(await page.inputValue("#key"), "");
});

test("a form that cannot work is refused with its cause, and nothing is sent", async (t) => {
  const [page, sent] = [await open(t), []];
  await page.route("**", (route) => {
    sent.push(route.request().url());
    return route.abort();
  });
  const requests = await connect(t, page, () => "unused");
  const address = await page.inputValue("#address");
  for (const [field, value, cause] of [
    ["#address", "localhost/v1", "must start with https://"],
    ["#address", address.replace("//", "//me:secret@"), "in its own field"],
    // This name is loopback too, but the page trusts only the plain spellings.
    ["#address", address.replace("127.0.0.1", "mock.localhost"), "would expose your key"],
    ["#key", "two words", "holds a space"],
    ["#models", " , ", "at least one model"],
    ["#text", " ", "Write a task"],
  ]) {
    const good = await page.inputValue(field);
    await page.fill(field, value);
    await button(page, "Run this task").click();
    await shows(page, "#live-error", cause);
    await page.fill(field, good);
  }
  assert.deepEqual([sent, requests], [[], []]);
});
