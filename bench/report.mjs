// Times `holobiont viz` and its page on a long run, which it makes by repeating a real one.
// Usage: node bench/report.mjs RUN [TASKS] [COMMAND]

import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [run, wanted = 100_000, command = "target/release/holobiont"] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "holobiont-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const read = (name) =>
  readFileSync(join(run, `${name}.jsonl`), "utf8")
    .trim()
    .split("\n")
    .map(JSON.parse);
const [answers, calls, trace, history] = ["answers", "calls", "trace", "history"].map(read);

let [tasks, nextMoment] = [0, 0];
for (; tasks < Number(wanted); tasks += answers.length) {
  const write = (name, lines) =>
    appendFileSync(join(folder, `${name}.jsonl`), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  const renamed = (line) => ({
    ...line,
    id: `${line.id}.${tasks}`,
    fingerprint: `${line.fingerprint}.${tasks}`,
  });
  const resultId = (id) => id?.replace(/\d+$/, (serial) => tasks + Number(serial));
  write(
    "answers",
    answers.map((line) => ({
      ...renamed(line),
      order: tasks + line.order,
      result_id: resultId(line.result_id),
    })),
  );
  write("calls", calls.map(renamed));
  write(
    "trace",
    trace.map((line) => ({
      ...line,
      payload: { ...line.payload, resultId: resultId(line.payload.resultId) },
    })),
  );
  for (const moment of history
    .filter((moment) => tasks + moment.tasks >= nextMoment)
    .slice(0, tasks ? 1 : undefined)) {
    write("history", [{ ...moment, tasks: tasks + moment.tasks }]);
    nextMoment = (tasks + moment.tasks) * 1.02;
  }
}

const file = join(folder, "report.html");
const megabytes = (path) => statSync(path).size / 1e6;
const input = ["answers", "calls", "trace", "history"].map((name) =>
  megabytes(join(folder, `${name}.jsonl`)),
);
console.log(`${tasks} tasks in ${input.reduce((sum, size) => sum + size).toFixed(0)} MB`);
execFileSync(
  "bash",
  ["-c", 'TIMEFORMAT="viz: %R s; of CPU, %U s + %S s"; time "$@"', "-", command, "viz", folder],
  { stdio: "inherit" },
);
console.log(`report: ${megabytes(file).toFixed(1)} MB`);

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const page = await browser.newPage();
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable", { timeDomain: "threadTicks" });
const metric = async (wanted) =>
  (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === wanted).value;
const until = (selector) =>
  page.waitForFunction((selector) => document.querySelector(selector), selector, { polling: 10 });
async function time(what, act) {
  const [started, before] = [performance.now(), await metric("ThreadTime")];
  await act();
  const [wall, cpu] = [performance.now() - started, 1000 * ((await metric("ThreadTime")) - before)];
  console.log(`${what}: ${wall.toFixed(0)} ms; of the page's thread, ${cpu.toFixed(0)} ms`);
}
await time("charts", () =>
  page.goto(pathToFileURL(file).href, { waitUntil: "commit" }).then(() => until("#trails .lines")),
);
await time("then the list", () => until(".tasks"));
const last = `${answers.at(-1).id}.${tasks - answers.length}`;
await time("a search", () => page.fill("input[type=search]", last));
await time("a task", () => page.$eval(".tasks .link", (link) => link.click()).then(() => until(".graph")));
console.log(`script heap: ${((await metric("JSHeapUsedSize")) / 1e6).toFixed(0)} MB`);
await browser.close();
