// The WebAssembly build in real Chromium: on a page, in a worker, and through a bundler.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { build } from "esbuild";
import { chromium } from "playwright-core";
import { ROOT } from "./support/builds.mjs";
import { listen } from "./support/stores.mjs";

const TYPES = { ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm" };
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
after(() => browser.close());

async function open(t, files = {}) {
  const url = await listen(t, async ({ url }, response) => {
    const body =
      { "/": "<!doctype html>", ...files }[url] ?? (await readFile(join(ROOT, url)).catch(() => {}));
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(url)] ?? "text/html" }).end(body);
  });
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(url);
  return page;
}

test("the golden transcripts replay on a page, which downloads only the small module", async (t) => {
  const page = await open(t);
  const { pairs, modules } = await page.evaluate(async () => {
    const [api, golden] = await Promise.all([
      import("/wasm/dist/holobiont.js"),
      import("/node/test/support/golden.mjs"),
    ]);
    await api.init();
    const pairs = [];
    for (const [kind, replay] of Object.entries({
      router: golden.replayRouter,
      colony: golden.replayColony,
    })) {
      for (const transcript of await (await fetch(`/bindings/golden/${kind}.json`)).json()) {
        const saved =
          transcript.load && (await (await fetch(`/bindings/golden/${transcript.load}`)).arrayBuffer());
        pairs.push(...(await replay(api, transcript, saved)));
      }
    }
    const names = performance.getEntriesByType("resource").map(({ name }) => name.split("/").pop());
    return { pairs, modules: names.filter((name) => name.endsWith(".wasm")) };
  });
  assert.ok(pairs.length > 100);
  for (const [actual, expected] of pairs) assert.deepEqual(actual, expected);
  assert.deepEqual(modules, ["holobiont.wasm"]);
});

test("a worker that is handed the compiled module streams, retries and cancels", async (t) => {
  const worker = `
    import { Colony, init, ModelError } from "/wasm/dist/holobiont.js";
    onmessage = async ({ data: module }) => {
      await init(module);
      let calls = 0;
      async function* model({ messages }) {
        if (calls++ === 0) throw new ModelError("unavailable", "down");
        if (messages[0].content === "hang") await new Promise(() => {});
        yield* ["a", "🐜"];
      }
      const [colony, seen] = [new Colony({ models: { model } }), []];
      for await (const piece of colony.stream("x")) seen.push(piece);
      await colony.run("hang", { signal: AbortSignal.timeout(20) }).catch((error) => seen.push(error.code));
      postMessage([...seen, calls]);
    };`;
  const page = await open(t, { "/worker.js": worker });
  const seen = await page.evaluate(async () => {
    const worker = new Worker("/worker.js", { type: "module" });
    worker.postMessage(await WebAssembly.compileStreaming(fetch("/wasm/dist/holobiont.wasm")));
    return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data)));
  });
  assert.deepEqual(seen, ["a", "🐜", "cancelled", 3]);
});

test("a module that fails to load is an error, and can be loaded again", async (t) => {
  const seen = await (await open(t)).evaluate(async () => {
    const { init, Router } = await import("/wasm/dist/holobiont.js");
    const choose = async () => new Router(["a"]).choose().arm;
    const failure = await init("/missing.wasm").catch((error) => error.message);
    const early = await choose().catch((error) => error.message);
    await init();
    return [failure, early, await choose()];
  });
  assert.match(seen.join("\n"), /404.*\n.*await init\(\).*\na$/s);
});

test('bundled for a browser, "holobiont" is the full module and needs no `init`', async (t) => {
  const contents =
    'import { Memory } from "holobiont"; export const id = new Memory().remember("x", { id: "m" });';
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: ROOT },
    bundle: true,
    format: "esm",
    write: false,
  });
  const page = await open(t, { "/wasm/dist/bundle.js": outputFiles[0].text });
  assert.equal(await page.evaluate(async () => (await import("/wasm/dist/bundle.js")).id), "m");
});
