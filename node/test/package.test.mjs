// The package as it is installed and documented.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { test } from "node:test";

import { folder, load, node, ROOT } from "./support/builds.mjs";
import { provider } from "./support/provider.mjs";

test("`import` and `require` give the same classes, and the builds have the same names", async () => {
  const imported = await import("holobiont");
  const required = createRequire(import.meta.url)("holobiont");
  const names = Object.keys(required);
  for (const name of names) assert.equal(imported[name], required[name]);
  const own = async (specifier) => Object.keys(await load(specifier)).filter((name) => name !== "init");
  assert.deepEqual(await own("holobiont/wasm/full"), names.sort());
  assert.deepEqual(
    await own("holobiont/wasm"),
    names.filter((name) => !["Intuition", "Knowledge", "Memory", "compare"].includes(name)),
  );
});

test("the generated types are those of the schema", () => node("node/scripts/generate.mjs", "--check"));

test("the declarations serve ES modules and CommonJS", async () => {
  await node("node_modules/typescript/bin/tsc", "-p", "node/test/types").catch(({ stdout }) =>
    assert.fail(stdout),
  );
});

test("the addon serves worker threads", async () => {
  const source = `new (require("node:worker_threads").Worker)(
    'new (require("holobiont").Colony)({ models: { m: () => "ok" } }).run("x").then((r) => console.log(r.answer))',
    { eval: true }); require("holobiont");`;
  assert.equal((await node("--input-type=commonjs", "-e", source)).stdout, "ok\n");
});

for (const name of readdirSync(`${ROOT}/examples/node`).filter((name) => name.endsWith("js"))) {
  test(`the example ${name} prints what it says`, async () => {
    const [, expected] = readFileSync(`${ROOT}/examples/node/${name}`, "utf8").split("// It prints:\n");
    assert.equal((await node(`examples/node/${name}`)).stdout, expected.replace(/^\/\/ /gm, ""));
  });
}

// A `js` block is a whole program, and a `text` block straight after it is its output.
for (const page of ["docs/javascript.md", "README.md"].filter((page) => existsSync(`${ROOT}/${page}`))) {
  const text = readFileSync(`${ROOT}/${page}`, "utf8");
  for (const { 1: source, 2: output = "", index } of text.matchAll(
    /```js\n(.*?)```\n(?:\n```text\n(.*?)```)?/gs,
  )) {
    test(`${page}, line ${text.slice(0, index).split("\n").length}`, async (t) => {
      const { url } = await provider(t, () => ({ pieces: ["Paris."] }));
      const env = {
        OPENAI_BASE_URL: `${url}/v1`,
        OPENAI_API_KEY: "none",
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: "none",
      };
      const setUp = `Object.assign(process.env, ${JSON.stringify(env)}); process.chdir(${JSON.stringify(folder(t))});`;
      assert.equal((await node("--input-type=module", "-e", `${setUp}\n${source}`)).stdout, output);
    });
  }
}
