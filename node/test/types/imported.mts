// Only compiled, never run.

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import { Colony, Intuition, type KeyValueStore, Knowledge, Memory, Model, tool } from "holobiont";
import { init, Colony as WasmColony } from "holobiont/wasm";
import OpenAI from "openai";
import { z } from "zod";

declare const state: KeyValueStore<string>;

await using colony = new Colony({
  models: {
    bare: async (request) => request.messages[0].content,
    priced: new Model(({ maxTokens }) => ({ text: "x", outputTokens: maxTokens }), {
      inputPrice: 1,
      outputPrice: 2,
    }),
    async *streaming(_, { signal }) {
      yield String(signal.aborted);
      yield { inputTokens: 1 };
    },
    openai: Model.openai(new OpenAI(), "model"),
    anthropic: Model.anthropic(new Anthropic(), "model", { maxTokens: 100 }),
    vercel: Model.vercel(createOpenAICompatible({ name: "local", baseURL: "" })("model")),
  },
  check: (task, answer) => answer === task.expected,
  budget: { cost: 5, per: "day" },
  state,
});

const add = tool({ parameters: z.object({ a: z.number() }), execute: ({ a }) => a.toFixed() });
const output = z.object({ sum: z.string().transform(Number) });
const result = await colony.run("x", { type: "math", output, tools: { add } });
result.output?.sum satisfies number | undefined;
// @ts-expect-error
result.output?.product;
// @ts-expect-error
colony.run("x", { budget: { per: "day" } });
(await colony.run<{ n: number }>("x", { output: { type: "object" } })).output?.n satisfies number | undefined;
for await (const piece of colony.stream("x")) piece satisfies string;

new Intuition({ seed: 0 }).guess("x").sure satisfies boolean;
new Knowledge([{ id: "refund", title: "Refunds", when: ["money back"], answer: "Yes." }]).route("x")
  .state satisfies string;
new Memory().recall("x", { k: 5 })[0].score satisfies number;

await init(new URL("file:///holobiont.wasm"));
new WasmColony({ models: { bare: () => "x" } });
