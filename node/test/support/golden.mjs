// Replays the transcripts that every language shares. It runs in browsers too.

const camel = (value) =>
  JSON.parse(
    JSON.stringify(value).replace(/"\w+":/g, (key) => key.replace(/_(.)/g, (_, c) => c.toUpperCase())),
  );
const pick = (from, like) => Object.fromEntries(Object.keys(like).map((key) => [key, from[key]]));
const bytes = (text) => new TextEncoder().encode(text).length;
const inOrder = (a, b) => a[0].localeCompare(b[0], "en") || a[1].localeCompare(b[1], "en") || a[2] - b[2];

/** Each gives what happened and what should have, for every step. */
export function replayRouter({ Router }, transcript, saved) {
  const options = { ...camel(transcript.routing ?? {}), seed: transcript.seed };
  let router = saved ? Router.load(saved) : new Router(camel(transcript.arms), options);
  return transcript.steps.flatMap((step) => {
    if (step === "reload") {
      router = Router.load(router.save());
      return [];
    }
    const choice = router.choose({ type: step.type, text: step.text });
    router.feedback(choice.id, { quality: step.quality, cost: step.cost });
    return [[pick({ ...choice, ...choice.why }, step.expect), step.expect]];
  });
}

export async function replayColony({ Colony, Model }, transcript, saved) {
  let replies;
  let requests;
  const call = ({ model, role, system, messages }) => {
    requests.push([model, role, bytes(system + messages.map((message) => message.content).join(""))]);
    return { text: replies[model], inputTokens: 10, outputTokens: 5 };
  };
  const config = camel(transcript.config);
  const models = Object.fromEntries(config.models.map(({ name, ...rest }) => [name, new Model(call, rest)]));
  const options = { ...config, models };
  let colony = saved ? Colony.load(saved, options) : new Colony(options);
  const pairs = [];
  for (const step of transcript.steps) {
    if (step === "reload") {
      colony = Colony.load(await colony.save(), options);
      continue;
    }
    [replies, requests] = [step.replies, []];
    const result = await colony.run(step.text, camel(step.options));
    if (step.feedback != null) await colony.feedback(result.id, step.feedback);
    const expected = { ...step.expect, requests: step.expect.requests.toSorted(inOrder) };
    pairs.push([pick({ ...result, requests: requests.sort(inOrder) }, expected), expected]);
  }
  return pairs;
}
