"""The learning alone, in a simulated world: the router chooses, and you make the call and report back."""

import random

from holobiont import Router

COST = {"small": 0.001, "large": 0.01}
CHANCE = {"chat": {"small": 0.9, "large": 0.92}, "code": {"small": 0.3, "large": 0.9}}

router, world = Router(["small", "large"], cost_weight=0.3, cost_scale=0.01, seed=0), random.Random(0)
for _ in range(2000):
    kind = world.choice(["chat", "code"])
    choice = router.choose(type=kind)
    router.feedback(choice.id, quality=world.random() < CHANCE[kind][choice.arm], cost=COST[choice.arm])

print(router.report())
print(router.choose(type="code").why)
