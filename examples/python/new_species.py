"""A new species beside the paper's five, under the paper's rule and under the default policy.

    OPENAI_API_KEY=… python examples/python/new_species.py examples/tasks/tour.jsonl

The six make 30 calls a task, up to a dollar in all. Calls are saved in results/species, so after a change to
the new species only its own are paid for.
"""

import sys

from openai import OpenAI

import holobiont
from holobiont.inputs import Species

DEBATE: Species = {
    "name": "debate",
    "stages": [
        {
            "role": "advocate",
            "angles": ["Give the likeliest answer.", "Assume that the obvious answer is a trap, and answer."],
            "stop_if": "agreed",
        },
        {"role": "chair", "prompt": "Weigh both drafts, and give the answer alone."},
    ],
}

model = holobiont.Model.openai(OpenAI(), "gpt-4o-mini", input_price=0.15, output_price=0.6, max_tokens=300)
evaluation = holobiont.compare(
    sys.argv[1],
    {"mini": model},
    species=[DEBATE],
    swarms=["debate", "aco", "abc", "fa", "sso", "dbo"],
    policies=["paper", "adaptive"],
    by_tokens=True,
    budget={"cost": 1.0},
    out="results/species",
)
print(evaluation, end="\n\n")
for policy in evaluation.contenders:
    if policy.name in ("paper", "adaptive"):
        print(f"{policy.name} gave debate {policy.shares.get('debate:mini', 0):.0%} of the tasks")
