// One request to a process that ends with it: request.mjs SPECIFIER STATE JSON.

import { isJudge, load, reply } from "./builds.mjs";
import { httpStore } from "./stores.mjs";

const [specifier, state, json] = process.argv.slice(2);
const { settings, runs = [], feedback, die, later = 0 } = JSON.parse(json);
const now = Date.now;
Date.now = () => now() + later;
const { Colony, Model } = await load(specifier);

let calls = 0;
const model = (name) =>
  new Model(
    async (request) => {
      if (++calls === die) process.kill(process.pid, "SIGKILL");
      return reply(isJudge(request) ? "Score: 9/10" : name);
    },
    { inputPrice: 1, outputPrice: 1 },
  );
const colony = new Colony({
  models: { a: model("a"), b: model("b") },
  state: state.startsWith("http") ? httpStore(state) : state,
  compete: ["solo"],
  ...settings,
});

const results = await Promise.all(
  runs.map((options) => colony.answer("Name yourself.", { type: "name", ...options })),
);
const counted = feedback && (await colony.feedback(feedback, 1).catch((error) => error.code));
await colony.settled();
// As a serverless host does, with no time for anything that was left running.
process.stdout.write(JSON.stringify({ results, counted, calls }), () => process.exit());
