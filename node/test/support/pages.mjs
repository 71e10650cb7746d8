// What the tests of the report and of the dashboard share: the command, a model to call, and Chromium.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after } from "node:test";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { folder, ROOT } from "./builds.mjs";
import { listen } from "./stores.mjs";

/** `cargo build` makes it. */
export const COMMAND = join(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target"), "debug/holobiont");
export const HOSTILE =
  '</script><img src=x onerror="window.hacked=1"><script>window.hacked=1</script><!--<h1>x';

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

/** A folder whose `c.toml` has `head` and then two models, `small` and `large`, at `reply(model, prompt, response)`. */
export async function desk(t, reply, head = "") {
  const url = await listen(t, async (request, response) => {
    const { model, messages } = await json(request);
    const content = await reply(model, JSON.stringify(messages), response);
    if (response.headersSent) return;
    const usage = { prompt_tokens: 100, completion_tokens: 100 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }], usage }));
  });
  const model = (name, price) =>
    `[models.${name}]\nprotocol = "openai"\nbase_url = "${url}/v1"\ninput_price = ${price}\noutput_price = ${price}\n`;
  const cwd = folder(t);
  writeFileSync(join(cwd, "c.toml"), `${head}\n${model("small", 5)}${model("large", 50)}`);
  return { cwd, run: (words) => promisify(execFile)(COMMAND, words.split(" "), { cwd }) };
}

/** An uncaught error in the page, or a breach of its policy, fails the test. */
export async function open(t, url, options = {}) {
  const context = await browser.newContext(options);
  context.setDefaultTimeout(120_000);
  const [page, errors, requests] = [await context.newPage(), [], []];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && errors.push(message.text()),
  );
  page.on("request", (request) => requests.push(request.url()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return Object.assign(page, { errors, sent: requests });
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
export const cells = (page, selector) =>
  page.$$eval(`${selector} tbody tr`, (rows) =>
    rows.map((row) => Array.from(row.cells, (cell) => cell.textContent)),
  );
