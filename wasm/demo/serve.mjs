// Serves the demo on loopback or, with `--out DIR`, writes it as static files.

import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build, context } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const { values } = parseArgs({ options: { port: { type: "string" }, out: { type: "string" } } });

if (!existsSync(here("../dist/holobiont.js"))) {
  console.error("The WebAssembly module is not built yet. Run: npm run build:wasm");
  process.exit(1);
}

const options = {
  entryPoints: ["index.html", "../../holobiont/web/icon.svg", "style.css", "src/main.ts"].map(here),
  entryNames: "[name]",
  outdir: values.out ?? here("site"),
  bundle: true,
  format: "esm",
  target: "es2022",
  loader: { ".html": "copy", ".svg": "copy", ".wasm": "file", ".jsonl": "text" },
  logLevel: "warning",
};

if (values.out) {
  await build({ ...options, minify: true });
} else {
  const site = await context({ ...options, write: false });
  const { port } = await site.serve({ host: "127.0.0.1", ...(values.port && { port: Number(values.port) }) });
  console.log(`Open http://127.0.0.1:${port}/ (Ctrl-C stops the server)`);
}
