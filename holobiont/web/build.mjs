// Bundles the report and the dashboard into `bundle/`, which is committed so that Cargo needs no Node.

import { fileURLToPath } from "node:url";
import { build } from "esbuild";

export const options = {
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: { report: "report/main.ts", dashboard: "dashboard/main.ts", style: "style.css" },
  outdir: "bundle",
  bundle: true,
  minify: true,
  lineLimit: 200,
  target: "es2022",
  logLevel: "warning",
};

if (process.argv[1] === fileURLToPath(import.meta.url)) await build(options);
