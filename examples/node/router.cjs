// The router on its own, from CommonJS: you do the work, and it learns where to send it.

const { Router } = require("holobiont");

const outcomes = { cache: { quality: 0.6, cost: 0.001 }, search: { quality: 0.9, cost: 0.002 } };
const router = new Router(["cache", "search"], { costWeight: 0.1 });

for (let turn = 0; turn < 100; turn++) {
  const choice = router.choose({ type: "lookup" });
  router.feedback(choice.id, outcomes[choice.arm]);
}
console.log(router.choose({ type: "lookup" }).arm);

// It prints:
// search
