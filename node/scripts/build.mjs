// Builds the package into node/dist and wasm/dist: `build.mjs [addon] [wasm] [scripts] [--dev] [--target T]`.
// With no part named it builds all three. `--dev` is for the addon; the module is always optimised.

import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const WASM_TARGET = "wasm32-unknown-unknown";
const { values: flags, positionals: named } = parseArgs({
  options: { dev: { type: "boolean" }, target: { type: "string" } },
  allowPositionals: true,
});
process.chdir(fileURLToPath(new URL("../..", import.meta.url)));

/** Returns what a program prints, and ends the build if it fails. */
function run(program, ...args) {
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"], maxBuffer: 2 ** 28 };
  const { status, stdout, error } = spawnSync(program, args, options);
  if (status === 0) return stdout;
  if (error) console.error(`Building Holobiont needs Rust (https://rustup.rs), and ${error.message}`);
  else if (program !== "cargo") console.error(stdout);
  process.exit(1);
}

/** Builds a crate, and returns the path of its library. */
function cargo(crate, ...args) {
  const log = run(
    "cargo",
    "build",
    "--locked",
    "-p",
    crate,
    "--message-format=json-render-diagnostics",
    ...args,
  );
  const messages = log
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { filenames } = messages.findLast((message) => message.reason === "compiler-artifact");
  return filenames.find((file) => /\.(so|dylib|dll|wasm)$/.test(file));
}

function addon() {
  const { dev, target } = flags;
  const library = cargo(
    "holobiont-node",
    ...(dev ? [] : ["--release"]),
    ...(target ? ["--target", target] : []),
  );
  const arch = target ? { x86_64: "x64", aarch64: "arm64" }[target.split("-")[0]] : process.arch;
  const file = `node/dist/holobiont.${process.platform}-${arch}.node`;
  // A running process may have the old one mapped, and writing into that would crash it.
  rmSync(file, { force: true });
  copyFileSync(library, file);
}

function wasm() {
  const module = cargo("holobiont-wasm", "--target", WASM_TARGET, "--profile", "wasm");
  run(
    "cargo",
    "run",
    "--locked",
    "-q",
    "-p",
    "holobiont-wasm-bindgen",
    "--",
    module,
    "wasm/dist/glue/holobiont",
  );
  copyFileSync(`wasm/dist/glue/holobiont/${basename(module, ".wasm")}_bg.wasm`, "wasm/dist/holobiont.wasm");
}

async function scripts() {
  const common = { bundle: true, target: "es2022", logLevel: "warning" };
  await build({
    ...common,
    entryPoints: ["node/src/index.ts"],
    platform: "node",
    outfile: "node/dist/index.cjs",
  });
  // One copy of the classes, however the package is imported.
  writeFileSync("node/dist/index.js", 'export * from "./index.cjs";\n');
  if (existsSync("wasm/dist/glue")) {
    await build({
      ...common,
      entryPoints: ["wasm/index.ts"],
      format: "esm",
      alias: { "#glue": "./wasm/dist/glue/holobiont/holobiont_wasm.js" },
      define: { MODULE_FILE: '"./holobiont.wasm"' },
      outfile: "wasm/dist/holobiont.js",
    });
  }
  const tsc = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");
  rmSync("node/dist/types", { recursive: true, force: true });
  run(process.execPath, tsc, "-p", "node/tsconfig.json");
  // Declared as CommonJS, the types serve `require` and `import` alike.
  writeFileSync("node/dist/types/package.json", '{ "type": "commonjs" }\n');
}

const parts = { addon, wasm, scripts };
if (
  named.length === 0 &&
  !existsSync(run("rustc", "--print", "target-libdir", "--target", WASM_TARGET).trim())
) {
  console.warn(`"holobiont/wasm" is left out, since Rust lacks its target: rustup target add ${WASM_TARGET}`);
  named.push("addon", "scripts");
}
for (const folder of ["node/dist", "wasm/dist"]) mkdirSync(folder, { recursive: true });
for (const name of named.length > 0 ? named : Object.keys(parts)) {
  if (!parts[name])
    throw new Error(`there is no part named ${name}; there are: ${Object.keys(parts).join(", ")}`);
  await parts[name]();
}
