"""A script that sent every receipt to gpt-4o, now with a colony in place of that call. It prints the saving.

    OPENAI_API_KEY=… python examples/python/cut_costs.py < examples/tasks/receipts.txt

The prompt and the test are the script's own. What it learns is kept in receipts.db, for the next run.
"""

import json
import math
import sys

from openai import OpenAI

from holobiont import Colony, Model

PROMPT = 'Reply with JSON alone: {"lines": [what each line of the receipt came to], "total": what was paid}.'


def adds_up(receipt: str, answer: str) -> bool:
    try:
        read = json.loads(answer)
        return f"{read['total']:.2f}" in receipt and math.isclose(sum(read["lines"]), read["total"])
    except (ValueError, KeyError, TypeError):
        return False


client = OpenAI()
models = {  # Prices are dollars per million tokens.
    "large": Model.openai(client, "gpt-4o", input_price=2.5, output_price=10, max_tokens=200),
    "small": Model.openai(client, "gpt-4o-mini", input_price=0.15, output_price=0.6, max_tokens=200),
}
with Colony(
    models,
    check=adds_up,
    compete=["cascade"],  # The small model goes first, and the large one mends what fails the test.
    baseline="large",  # The saving is measured against it,
    shadow=False,  # but it need not answer until the cascade is proved.
    budget={"cost": 1.0, "per": "day"},
    state="receipts.db",
) as colony:
    for receipt in filter(str.strip, sys.stdin):
        # This was client.chat.completions.create(model="gpt-4o", messages=…).choices[0].message.content.
        result = colony.run(receipt, system=PROMPT, type="receipt")
        result.raise_if_stopped()
        print(result.answer)
    print(colony.report(), file=sys.stderr)
