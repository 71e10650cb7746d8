"""The runner for Python: `runner.py sync|async|floor|gather`. `contenders.py` describes what it is told."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Awaitable, Callable
from itertools import cycle, islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Job = dict[str, list[str]]
    # Each takes a number of operations, and returns the number of their results.
    Actions = dict[str, Callable[[int], int]]

REPLY_BYTES = 1024
QUALITY = [0.2, 0.4, 0.6, 0.7, 0.5]


class Fake:
    """A model that answers at once with fresh bytes."""

    calls = read = 0

    def reply(self, prompt: str) -> str:
        self.calls += 1
        self.read += len(prompt)
        return f"draft {self.calls:09} " * (REPLY_BYTES // 16)


fake = Fake()


def each(act: Callable[[Any], int], inputs: Any = (None,)) -> Callable[[int], int]:
    turns = cycle(inputs)
    return lambda count: sum(map(act, islice(turns, count)))


def awaited(task: Callable[[], Awaitable[str]], at_once: int = 1) -> Callable[[int], int]:
    import asyncio

    async def run(count: int) -> int:
        if at_once == 1:
            return sum([len(await task()) > 0 for _ in range(count)])
        waves = [await asyncio.gather(*(task() for _ in range(at_once))) for _ in range(count // at_once)]
        return sum(len(answer) > 0 for wave in waves for answer in wave)

    loop = asyncio.new_event_loop()
    return lambda count: loop.run_until_complete(run(count))


def gathered(job: Job, ask: Callable[[str], Awaitable[str]]) -> Actions:
    """The 7-call task by hand."""
    from asyncio import gather

    async def task(question: str = job["text"][0]) -> str:
        drafts = await gather(*(ask(question) for _ in range(3)))
        revisions = await gather(*(ask("\n".join([question, *drafts])) for _ in range(3)))
        return await ask("\n".join([question, *revisions]))

    return {"use": awaited(task)}


def gather_floor(job: Job) -> Actions:
    async def ask(prompt: str) -> str:
        return fake.reply(prompt)

    return gathered(job, ask)


def floor(job: Job) -> Actions:
    def task(question: str) -> int:
        drafts = [fake.reply(question) for _ in range(3)]
        revisions = [fake.reply("\n".join([question, *drafts])) for _ in range(3)]
        return len(fake.reply("\n".join([question, *revisions]))) > 0

    return {"use": each(task, job["text"])}


def colony(job: Job, is_async: bool) -> Actions:
    from holobiont import Colony, Model, Request

    def answer(request: Request) -> str:
        return fake.reply(request.messages[-1]["content"])

    async def answer_async(request: Request) -> str:
        return fake.reply(request.messages[-1]["content"])

    def check(_: object, answer: str) -> bool:
        return len(answer) > 0

    async def check_async(_: object, answer: str) -> bool:
        return len(answer) > 0

    settings, events = json.loads(job["config"][0]), []
    call = answer_async if is_async else answer
    models = {model.pop("name"): Model(call, **model) for model in settings.pop("models")}
    if "check" in job:
        settings["check"] = check_async if is_async else check
    colony = Colony(models, state=job.get("state", [None])[0], **settings)
    if "listen" in job:
        colony.listen(lambda _: events.append(None))
    texts, options = cycle(job["text"]), cycle([json.loads(line) for line in job["options"]])

    async def task() -> str:
        return (await colony.arun(next(texts), **next(options))).answer

    run = each(lambda text: len(colony.run(text, **next(options)).answer) > 0, job["text"])
    if is_async:
        run = awaited(task, int(job.get("at_once", [1])[0]))

    def use(count: int) -> int:
        events.clear()
        return run(count) + len(events)

    if is_async or "at_once" in job:
        return {"use": use} if is_async else {}
    return {
        "use": use,
        "reload": each(lambda _: Colony.from_bytes(colony.to_bytes(), models) is not None),
        "report": each(lambda _: len(colony.report().types)),
    }


def router(job: Job) -> Actions:
    from holobiont import Router

    arms = json.loads(job["config"][0])
    router, types = Router(arms), cycle(job["options"])
    quality = dict(zip(arms, cycle(QUALITY)))

    def use(text: str) -> int:
        choice = router.choose(type=next(types), text=text)
        return router.feedback(choice.id, quality=quality[choice.arm], cost=0.002)

    return {"use": each(use, job["text"])}


def stage(job: Job) -> Actions:
    from holobiont import Intuition, Knowledge, Memory

    (subject,), deck = job["subject"], json.loads(job.get("config", ["[]"])[0])

    def build() -> Any:
        if subject == "cards":
            return Knowledge(deck)
        made = Intuition() if subject == "intuition" else Memory()
        for text, label in zip(job["stored"], job["label"], strict=True):
            made.teach(text, label) if subject == "intuition" else made.remember(text, episode=label)
        return made

    made = build()
    use = {
        "intuition": lambda text: made.guess(text).label is not None,
        "cards": lambda text: made.route(text).card is not None,
        "memory": lambda text: len(made.recall(text, k=10)),
    }
    return {
        "use": each(use[subject], job["text"]),
        "build": each(lambda _: build() is not None),
        "reload": each(lambda _: type(made).from_bytes(made.to_bytes()) is not None),
    }


def compare(job: Job) -> Actions:
    from holobiont import compare

    rows = json.loads(job["config"][0])
    return {"compare": each(lambda _: len(compare(rows, seeds=2).contenders))}


def blocking(job: Job) -> Actions:
    makers = {"colony": lambda job: colony(job, False), "router": router, "compare": compare}
    makers |= dict.fromkeys(["intuition", "cards", "memory"], stage)
    return makers.get(job["subject"][0], lambda _: {})(job)


def asynchronous(job: Job) -> Actions:
    return colony(job, True) if job["subject"] == ["colony"] else {}


def serve(prepare: Callable[[Job], Actions]) -> None:
    actions: Actions = {}
    for order in sys.stdin:
        name, argument = order.rstrip("\n").split(" ", 1)
        if name == "open":
            job: Job = {}
            with open(argument, encoding="utf-8") as lines:
                for key, value in (line.rstrip("\n").split("\t", 1) for line in lines):
                    job.setdefault(key, []).append(value)
            actions.clear()
            actions = prepare(job)
            print(*actions, flush=True)
        else:
            calls, read, start = fake.calls, fake.read, time.process_time()
            results = actions[name](int(argument))
            print(start, time.process_time(), fake.calls - calls, fake.read - read, int(results), flush=True)


if __name__ == "__main__":
    serve({"sync": blocking, "async": asynchronous, "floor": floor, "gather": gather_floor}[sys.argv[1]])
