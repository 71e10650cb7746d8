"""An OpenAI and an Anthropic client as one colony's models. Each reads its key from the usual variable."""

import asyncio
import os

from anthropic import AsyncAnthropic
from openai import AsyncOpenAI

from holobiont import Colony, Model

OPENAI_MODEL = os.environ.get("OPENAI_MODEL", "gpt-4o-mini")
ANTHROPIC_MODEL = os.environ.get("ANTHROPIC_MODEL", "claude-haiku-4-5")


async def main() -> None:
    models = {
        "gpt": Model.openai(AsyncOpenAI(), OPENAI_MODEL, max_tokens=40, temperature=0),
        "claude": Model.anthropic(AsyncAnthropic(), ANTHROPIC_MODEL, max_tokens=40),
    }
    async with Colony(models, budget={"calls": 10}) as colony:
        stream = colony.astream("What is the capital of France?", expected="Paris")
        async for text in stream:
            print(text, end="", flush=True)
        print(f"\n{stream.result.why}")


asyncio.run(main())
