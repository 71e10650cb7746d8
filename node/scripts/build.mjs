// Builds the package into node/dist and wasm/dist: `build.mjs [addon] [wasm] [full] [scripts] [--dev]`.
// With no part named it builds all four. `--dev` and `--target TRIPLE` are for the addon.

import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const WASM_TARGET = "wasm32-unknown-unknown";
/** Each module's entry point, and its crate's features. */
const MODULES = { holobiont: ["wasm/index.ts", ""], "holobiont-full": ["wasm/full.ts", "full"] };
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

/** Runs a script of an npm package. */
function tool(name, script, ...args) {
  const folder = dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  run(process.execPath, join(folder, script), ...args);
}

/** Builds a crate, and returns the path of its library. */
function cargo(crate, ...args) {
  const log = run("cargo", "build", "-p", crate, "--message-format=json-render-diagnostics", ...args);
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

function wasm(name) {
  // Every engine that has the rest of what the package uses has SIMD.
  const simd = `target.${WASM_TARGET}.rustflags = ["-Ctarget-feature=+simd128"]`;
  const options = [
    "--target",
    WASM_TARGET,
    "--profile",
    "wasm",
    "--config",
    simd,
    `--features=${MODULES[name][1]}`,
  ];
  const [module, glue] = [cargo("holobiont-wasm", ...options), `wasm/dist/glue/${name}`];
  run("cargo", "run", "-q", "-p", "holobiont-wasm-bindgen", "--", module, glue);
  // gzip looks back only 32 KB. In order of name, the copies of a generic function lie side by side.
  const files = [`${glue}/holobiont_wasm_bg.wasm`, "-o", `wasm/dist/${name}.wasm`];
  tool("binaryen", "bin/wasm-opt", "--reorder-functions-by-name", "--strip-target-features", ...files);
}

async function scripts() {
  const common = { bundle: true, target: "es2022", logLevel: "warning" };
  const forNode = { ...common, entryPoints: ["node/src/index.ts"], platform: "node" };
  await build({ ...forNode, outfile: "node/dist/index.cjs" });
  // One copy of the classes, however the package is imported. With `export *`, Node would scan that
  // bundle for their names, which takes three times as long as all the rest of the import.
  const { metafile } = await build({ ...forNode, format: "esm", metafile: true, write: false });
  const names = Object.values(metafile.outputs)[0].exports.join(", ");
  const wrapper = `import { createRequire } from "node:module";
const require = createRequire(import.meta.url);
export const { ${names} } = require("./index.cjs");
`;
  writeFileSync("node/dist/index.js", wrapper);
  for (const [name, [entry]] of Object.entries(MODULES)) {
    const glue = `./wasm/dist/glue/${name}/holobiont_wasm.js`;
    if (!existsSync(glue)) continue;
    await build({
      ...common,
      entryPoints: [entry],
      format: "esm",
      alias: { "#glue": glue },
      define: { MODULE_FILE: `"./${name}.wasm"` },
      outfile: `wasm/dist/${name}.js`,
    });
  }
  const full = 'from "./holobiont-full.js";';
  writeFileSync("wasm/dist/loaded.js", `import { init } ${full}\nexport * ${full}\nawait init();\n`);
  rmSync("node/dist/types", { recursive: true, force: true });
  tool("typescript", "bin/tsc", "-p", "node/tsconfig.json");
  // Declared as CommonJS, the types serve `require` and `import` alike.
  writeFileSync("node/dist/types/package.json", '{ "type": "commonjs" }\n');
}

const parts = { addon, wasm: () => wasm("holobiont"), full: () => wasm("holobiont-full"), scripts };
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
