import assert from "node:assert/strict";
import { test } from "node:test";
import { forEachBuild } from "./support/builds.mjs";

await forEachBuild("the router", ({ Router }) => {
  test("learns each type's arm, and keeps the user's names as they are", () => {
    const router = new Router(["cost_weight", { name: "__proto__", costHint: 1 }], { costWeight: 0.1 });
    const best = { latency_ms: "cost_weight", prose: "__proto__" };
    for (let turn = 0; turn < 200; turn++) {
      for (const type in best) {
        const { id, arm } = router.choose({ type, text: `task ${turn}` });
        router.feedback(id, { quality: arm === best[type], cost: 1, latencyMs: 20 });
      }
    }
    assert.equal(router.report().types.length, 2);
    for (const { type, arms } of router.report().types) assert.ok(arms[best[type]] > 150);
    assert.deepEqual([router.routing().costWeight, router.arms()[1].costHint], [0.1, 1]);
  });

  test("its arms and settings can change", () => {
    const router = new Router(["a"]);
    router.addArm("b");
    router.removeArm("a");
    router.setRouting({ within: 0.2 });
    const { id, arm } = router.choose({ embedding: new Float32Array([1, 0]) });
    assert.deepEqual([arm, router.routing().within], ["b", 0.2]);
    assert.deepEqual([router.unscored(id, { cost: 2, latencyMs: 5 }), router.feedback(id, 1)], [true, false]);
  });

  test("bad input is refused by name, and the choice still takes feedback", () => {
    assert.throws(() => new Router(["a"], { costWeight: -1 }), {
      code: "invalid_config",
      message: /costWeight/,
    });
    assert.throws(() => new Router(["a"], { seed: 0.5 }), { code: "invalid_config", message: /seed/ });
    assert.throws(() => new Router("ab"), { code: "invalid_config", message: /arms/ });
    const router = new Router(["a"]);
    assert.throws(() => router.choose({ type: 7 }), { code: "invalid_task", message: /`type`/ });
    const { id } = router.choose();
    for (const feedback of [Number.NaN, 2, "1", null, { quality: 1, cost: -1 }, { quality: 1, latency: 1 }]) {
      assert.throws(() => router.feedback(id, feedback), { code: "invalid_value" });
    }
    assert.equal(router.feedback(id, 1), true);
  });
});
