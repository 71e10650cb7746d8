"""A colony from first task to saved state. Plain functions stand in for the models, so it needs no key."""

import asyncio

from holobiont import Colony, Model, Reply, Request


def small(request: Request) -> str:
    return "42"


async def large(request: Request) -> Reply:
    return Reply("42", input_tokens=12, output_tokens=1)


models = {
    "small": Model(small, input_price=0.1, output_price=0.4),
    "large": Model(large, input_price=3.0, output_price=15.0),
}
colony = Colony(models=models, check=lambda task, answer: answer == "42", budget={"cost": 5.0}, seed=0)

result = colony.run("Add 17 and 25.", type="math")
print(result, result.why, sep="\n")

# Any species can be forced. This one makes three drafts, revises each, and merges them.
print(asyncio.run(colony.arun("Add 17 and 25.", type="math", species="sso")))

colony.save("colony.holo")
colony = Colony.load("colony.holo", models=models, budget={"cost": 5.0})
colony.feedback(result.id, quality=1.0)
print(colony.report())
