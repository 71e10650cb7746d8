// Two stand-ins for models: a cheap one that can only add, and a dear one that also multiplies.
// The colony finds out which each type of task needs. Put your own calls in their place.

import { Colony, Model } from "holobiont";

function calculator(operations) {
  return async (request) => {
    const [a, sign, b] = request.messages.at(-1).content.split(" ");
    return String(operations[sign]?.(Number(a), Number(b)) ?? "I don't know.");
  };
}

const add = { "+": (a, b) => a + b };
const colony = new Colony({
  models: {
    small: new Model(calculator(add), { inputPrice: 0.1, outputPrice: 0.4 }),
    large: new Model(calculator({ ...add, "*": (a, b) => a * b }), { inputPrice: 3, outputPrice: 15 }),
  },
  compete: ["solo"],
  budget: { cost: 5 },
});

for (let n = 0; n < 100; n++) {
  await colony.run(`${n} + 7`, { type: "sum", expected: String(n + 7) });
  await colony.run(`${n} * 7`, { type: "product", expected: String(n * 7) });
}
for (const { type, arms } of (await colony.report()).types) {
  console.log(`${type}: mostly ${arms.small > 50 ? "small" : "large"}`);
}

// It prints:
// product: mostly large
// sum: mostly small
