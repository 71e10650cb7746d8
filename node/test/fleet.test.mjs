// Colonies in a fleet, on a real Valkey.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Colony } from "holobiont";
import { node } from "./support/builds.mjs";

const probe = createServer().listen(0, "127.0.0.1");
await once(probe, "listening");
const { port } = probe.address();
await promisify(probe.close).call(probe);
const options = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--requirepass", "SECRET"];
const valkey = spawn("valkey-server", options, { cwd: tmpdir() });
after(() => valkey.kill("SIGKILL"));
for await (const line of createInterface(valkey.stdout)) if (line.includes("Ready to accept")) break;

const models = { m: () => "ok" };
const url = (name) => `redis://:SECRET@127.0.0.1:${port}?name=${name}`;

async function eventually(holds) {
  for (const deadline = Date.now() + 60_000; !(await holds()); await sleep(20)) assert(Date.now() < deadline);
}

test("replicas share feedback and their accounts' budgets", async () => {
  const accounts = { teamOne: { calls: 3 } };
  const replicas = [0, 1].map(() => new Colony({ models, state: url("share"), accounts }));
  const ask = (n) => replicas[n % 2].run("q", { account: "teamOne" });
  const results = await Promise.all([0, 1, 2, 3, 4].map(ask));
  const answered = results.filter((result) => result.answer);
  assert.equal(answered.length, 3);
  for (const { id } of answered) assert(await replicas[1].feedback(id, { quality: 1, account: "teamOne" }));
  await eventually(async () => (await replicas[0].status()).fossilCount === 3);
  assert.equal((await replicas[0].status()).accounts.teamOne.spent.calls, 3);
  await Promise.all(replicas.map((replica) => replica.close()));
});

test("with the store hanging, tasks are answered and feedback waits", async () => {
  const colony = new Colony({ models, state: url("hang") });
  const { id } = await colony.run("q");
  valkey.kill("SIGSTOP");
  const stored = colony.feedback(id, 1);
  assert.equal((await colony.run("q")).answer, "ok");
  assert.equal(await Promise.race([stored, sleep(50, "waiting")]), "waiting");
  valkey.kill("SIGCONT");
  assert(await stored);
  await colony.close();
});

test("a process that never closes its colony ends, and hands in what it did", async () => {
  const script = `import { Colony } from "holobiont";
    await new Colony({ models: { m: () => "ok" }, state: process.argv[1] }).run("q", { expected: "ok" });`;
  await node("--input-type=module", "-e", script, url("exit"));
  const colony = new Colony({ models, state: url("exit") });
  assert.equal((await colony.status()).fossilCount, 1);
  await colony.close();
});

test("a wrong password fails the first task, and is not shown", async () => {
  const colony = new Colony({ models, state: url("x").replace("SECRET", "SECRET2") });
  await assert.rejects(
    colony.run("q"),
    ({ code, message }) => code === "storage" && !message.includes("SECRET"),
  );
});
