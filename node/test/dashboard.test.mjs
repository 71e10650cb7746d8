// The dashboard and the chat of `holobiont serve`, in real Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { button, COMMAND, cells, desk, HOSTILE, open, shows } from "./support/pages.mjs";

const KEYS = { ana: "user-key-0123456789abcdef", boss: "admin-key-0123456789abcdef" };

async function serve(t, reply, flags = []) {
  const { cwd } = await desk(t, reply, 'compete = ["solo"]');
  writeFileSync(
    join(cwd, "keys.toml"),
    `[ana]\nkey = "${KEYS.ana}"\n[boss]\nkey = "${KEYS.boss}"\nrole = "admin"`,
  );
  const words = ["serve", "--config", "c.toml", "--port", "0", "--grace", "0.1", ...flags];
  const server = spawn(COMMAND, words, { cwd, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => server.kill());
  const { value: greeting } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  const [url] = greeting.match(/http:\/\/127\.0\.0\.1:\d+/);
  const post = async (path, body) => {
    const headers = { "content-type": "application/json" };
    return (await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  return { server, url, post };
}

/** Streams each of `pieces` once it is there. */
async function stream(response, ...pieces) {
  const send = (delta, finish_reason) =>
    response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const piece of pieces) send({ content: await piece }, null);
  send({}, "stop");
  response.end("data: [DONE]\n\n");
}

async function say(page, text) {
  await page.getByLabel("Message").fill(text);
  await page.getByLabel("Message").press("Enter");
}

test("it follows requests and their feedback, explains one by its id, and keeps no text", async (t) => {
  const { server, url, post } = await serve(t, () => "a secret reply");
  const page = await open(t, url);
  await shows(page, ".empty", "No request has been answered yet");
  let id;
  for (let at = 0; at < 12; at++) {
    const messages = [{ role: "user", content: `a secret question ${at}` }];
    ({ id } = await post("/v1/chat/completions", {
      model: "holobiont",
      messages,
      holobiont: { type: "<i>faq</i>" },
    }));
    await post("/v1/feedback", { id, quality: at < 3 ? 0 : 1 });
  }
  await page.waitForFunction(() =>
    document.querySelector(".figures")?.textContent.match(/^Tasks12all scoredQuality75%/),
  );
  await page.locator("#trails-meta li").first().waitFor();
  assert.equal((await cells(page, "#winners"))[0][0], "<i>faq</i>");

  await page.getByLabel("Response id").fill(` ${id} `);
  await button(page, "Explain").click();
  await shows(page, "dialog .reason", /^Chose (small|large) because/);
  await shows(page, "dialog", "Scored 100% by feedback");
  assert.doesNotMatch(await page.innerText("body"), /secret|NaN|undefined/);
  await button(page, "Close").click();
  await page.getByLabel("Response id").fill("chatcmpl-1-1");
  await button(page, "Explain").click();
  await shows(page, "dialog .error", "is on record");

  server.kill();
  await shows(page, "[role=alert]", "cannot be reached");
  assert.equal((await cells(page, "#tasks")).length, 12);
});

test("the chat streams, remembers, stays text, and its thumbs teach the colony", async (t) => {
  const [prompts, rest] = [[], Promise.withResolvers()];
  const { url } = await serve(t, (_, prompt, response) => {
    prompts.push(prompt);
    return stream(response, "First, ", rest.promise);
  });
  const page = await open(t, `${url}/dashboard#chat`, { viewport: { width: 360, height: 740 } });
  await say(page, "Hello");
  await shows(page, ".turn[aria-busy=true]", "First, ");
  rest.resolve(HOSTILE);
  await button(page, "Bad answer").click();
  await shows(page, ".rating", "has learned from it");
  assert.equal(await page.textContent(".turn:not(.own) .quote"), `First, ${HOSTILE}`);
  assert.equal(await page.locator("#chat :is(img, script, h1)").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  await say(page, "And then?");
  await button(page, "Good answer").nth(1).click();
  assert.deepEqual(
    JSON.parse(prompts[1])
      .slice(-3)
      .map(({ content }) => content),
    ["Hello", `First, ${HOSTILE}`, "And then?"],
  );
  await button(page, "Why?").last().click();
  await shows(page, "dialog .reason", "Chose");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Dashboard" }).click();
  await shows(page, ".figures", "Quality50%");
});

test("Stop cancels the model's call, and a failure gives the message back", async (t) => {
  let closed;
  const { url } = await serve(t, (_, prompt, response) => {
    if (prompt.includes("refuse")) return response.writeHead(400).end('{"error":{"message":"not that"}}');
    closed = once(response, "close");
    return stream(response, "Well, ", new Promise(() => {}));
  });
  const page = await open(t, `${url}/dashboard#chat`);
  await say(page, "Go on");
  await shows(page, ".turn", "Well, ");
  await button(page, "Stop").click();
  await closed;
  await shows(page, ".turn footer", "Stopped");
  await say(page, "refuse");
  await page.waitForSelector(".turn .error");
  assert.equal(await page.getByLabel("Message").inputValue(), "refuse");
});

test("a user's key can only chat, an admin's sees all, and neither is stored", async (t) => {
  const { url } = await serve(t, (_model, _prompt, response) => stream(response, "Yes."), [
    "--keys",
    "keys.toml",
  ]);
  const page = await open(t, url);
  const use = async (key) => {
    await page.getByLabel("Key", { exact: true }).fill(key);
    await button(page, "Use this key").click();
  };
  await use("not-a-key");
  await shows(page, "#gate", "missing or wrong");
  await use(KEYS.ana);
  await shows(page, "#gate", "an observer's or an admin's key");
  await page.getByRole("link", { name: "Chat" }).click();
  await say(page, "May I?");
  await button(page, "Why?").click();
  await shows(page, "dialog .reason", "Chose");
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Dashboard" }).click();
  assert.ok(await page.isHidden(".figures"));
  await use(KEYS.boss);
  await shows(page, ".figures", "Tasks1");
  assert.equal(
    await page.evaluate(() => localStorage.length + sessionStorage.length + document.cookie.length),
    0,
  );
  assert.doesNotMatch([...page.sent, await page.content()].join(), /key-0123/);
  assert.match(
    (await fetch(`${url}/dashboard`)).headers.get("content-security-policy"),
    /frame-ancestors 'none'/,
  );
  await page.reload();
  await page.waitForSelector("#gate");
});
