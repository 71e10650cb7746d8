import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe } from "node:test";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const BUILDS = { node: "holobiont", wasm: "holobiont/wasm" };

export async function load(specifier) {
  const api = await import(specifier);
  await api.init?.();
  return api;
}

/** Declares the same tests for each build. */
export async function forEachBuild(topic, declare, builds = BUILDS) {
  for (const [build, specifier] of Object.entries(builds)) {
    const api = await load(specifier);
    describe(`${topic} (${build})`, () => declare(api, specifier));
  }
}

export function folder(t) {
  const path = mkdtempSync(join(tmpdir(), "holobiont-"));
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

/** Runs Node from the package's root, where "holobiont" names the package itself. */
export function node(...args) {
  return promisify(execFile)(process.execPath, args, { cwd: ROOT, timeout: 120_000 });
}

export async function until(holds) {
  while (!holds()) await setImmediate();
}

export async function collect(pieces, into = []) {
  for await (const piece of pieces) into.push(piece);
  return into;
}

export const caught = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`it resolved to ${JSON.stringify(value)}`)),
    (error) => error,
  );

export const hang = () => new Promise(() => {});
export const reply = (text, rest) => ({ text, inputTokens: 10, outputTokens: 5, ...rest });
export const isJudge = (request) => request.role === "judge";
