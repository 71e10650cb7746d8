import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { forEachBuild, ROOT } from "./support/builds.mjs";
import { replayColony, replayRouter } from "./support/golden.mjs";

const read = (name) => readFileSync(`${ROOT}/bindings/golden/${name}`);

await forEachBuild("golden transcripts", (api) => {
  for (const [kind, replay] of Object.entries({ router: replayRouter, colony: replayColony })) {
    for (const transcript of JSON.parse(read(`${kind}.json`))) {
      test(`${kind}: ${transcript.name}`, async () => {
        const pairs = await replay(api, transcript, transcript.load && read(transcript.load));
        assert.ok(pairs.length > 0);
        for (const [actual, expected] of pairs) assert.deepEqual(actual, expected);
      });
    }
  }
});
