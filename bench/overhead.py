"""CPU time from Python, beside the peers in one run: a 7-call task, a routing decision, and the import.

Needs a release build of the holobiont package, and `pip install langgraph agno vowpalwabbit`.
If `target/release/sso` is built, the same task from Rust is timed too.
"""

import asyncio
import operator
import os
import random
import resource
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median
from typing import Annotated, Any, TypedDict

os.environ |= {"AGNO_TELEMETRY": "false", "LANGSMITH_TRACING": "false", "DO_NOT_TRACK": "1"}

ROUNDS = 7
ROUND_SECONDS = 0.3
QUESTION = "Review this login handler for flaws."
REPLY_BYTES = 1024
RUST = Path(__file__).parents[1] / "target/release/sso"

Task = Callable[[], Awaitable[Any]]


class Fake:
    """Answers at once with 1,024 fresh bytes, and counts the calls that were shown three drafts."""

    def __init__(self) -> None:
        self.calls = self.informed = 0

    def reply(self, prompt: str) -> str:
        self.calls += 1
        self.informed += len(prompt) > 3 * REPLY_BYTES
        return f"draft {self.calls:09} " * (REPLY_BYTES // 16)

    async def __call__(self, prompt: str) -> str:
        return self.reply(prompt)


def holobiont(fake: Fake) -> Task:
    from holobiont import Colony, Request

    async def model(request: Request) -> str:
        return fake.reply(request.messages[-1]["content"])

    colony = Colony({"fake": model})

    async def task() -> str | None:
        return (await colony.arun(QUESTION, type="security", species="sso")).answer

    return task


def gathered(ask: Callable[[str], Awaitable[str]]) -> Task:
    async def task() -> str:
        drafts = await asyncio.gather(*(ask(QUESTION) for _ in range(3)))
        revisions = await asyncio.gather(*(ask("\n".join([QUESTION, *drafts])) for _ in range(3)))
        return await ask("\n".join([QUESTION, *revisions]))

    return task


class State(TypedDict, total=False):
    question: str
    drafts: Annotated[list[str], operator.add]
    revisions: Annotated[list[str], operator.add]
    answer: str


def langgraph(fake: Fake) -> Task:
    from langgraph.graph import END, START, StateGraph

    async def draft(state: State) -> State:
        return {"drafts": [fake.reply(state["question"])]}

    async def revise(state: State) -> State:
        return {"revisions": [fake.reply("\n".join([state["question"], *state["drafts"]]))]}

    async def merge(state: State) -> State:
        return {"answer": fake.reply("\n".join([state["question"], *state["revisions"]]))}

    graph = StateGraph(State)
    drafters, revisers = ([f"{role}{number}" for number in range(3)] for role in ("draft", "revise"))
    for name in drafters:
        graph.add_node(name, draft).add_edge(START, name)
    for name in revisers:
        graph.add_node(name, revise).add_edge(drafters, name)
    app = graph.add_node("merge", merge).add_edge(revisers, "merge").add_edge("merge", END).compile()

    async def task() -> str:
        return (await app.ainvoke({"question": QUESTION}))["answer"]

    return task


def agno(fake: Fake) -> Task:
    from agno.agent import Agent
    from agno.models.base import Model
    from agno.models.response import ModelResponse

    class Instant(Model):
        async def ainvoke(self, messages: list[Any], **_: object) -> ModelResponse:
            return ModelResponse(role="assistant", content=fake.reply(messages[-1].content))

        invoke = invoke_stream = ainvoke_stream = None
        _parse_provider_response = _parse_provider_response_delta = None

    agent = Agent(model=Instant(id="fake"), telemetry=False)

    async def ask(prompt: str) -> str:
        return (await agent.arun(prompt)).content

    return gathered(ask)


async def time_task(task: Task, fake: Fake) -> float:
    fake.calls = fake.informed = tasks = 0
    start = time.process_time()
    while (spent := time.process_time() - start) < ROUND_SECONDS:
        for _ in range(20):
            assert len(await task()) == REPLY_BYTES
        tasks += 20
    assert (fake.calls, fake.informed) == (7 * tasks, 4 * tasks), "a call was missing, or missed its drafts"
    return spent / tasks * 1e6


def tasks() -> dict[str, Callable[[], float]]:
    loop = asyncio.new_event_loop()

    def timer(make: Callable[[Fake], Task]) -> Callable[[], float]:
        task = make(fake := Fake())
        return lambda: loop.run_until_complete(time_task(task, fake))

    makers = {"Holobiont": holobiont, "LangGraph": langgraph, "Agno": agno, "asyncio.gather alone": gathered}
    timers = {name: timer(make) for name, make in makers.items()}
    if RUST.exists():
        timers["Holobiont from Rust"] = lambda: float(subprocess.check_output([RUST, "--tasks", "3000"]))
    return timers


def decisions() -> dict[str, Callable[[], float]]:
    from vowpalwabbit import Workspace

    from holobiont import Router

    draw = random.Random(0)
    queries = [(f"t{n % 4}", " ".join(f"w{draw.randrange(2000)}" for _ in range(30))) for n in range(4000)]
    quality = {"a": 0.2, "b": 0.4, "c": 0.6, "d": 0.7, "e": 0.5}
    router, bandit = Router(list(quality)), Workspace("--cb_explore_adf -q sa --quiet")
    actions, rewards = [f"|a {arm}" for arm in quality], list(quality.values())

    def ours() -> None:
        for type, text in queries:
            choice = router.choose(type=type, text=text)
            router.feedback(choice.id, quality=quality[choice.arm], cost=0.002)

    def theirs() -> None:
        for type, text in queries:
            lines = [f"shared |s {type} {text}", *actions]
            odds = bandit.predict(lines)
            (arm,) = draw.choices(range(5), odds)
            lines[1 + arm] = f"0:{-rewards[arm]}:{odds[arm]} {actions[arm]}"
            bandit.learn(lines)

    def timed(play: Callable[[], None]) -> float:
        start = time.process_time()
        play()
        return (time.process_time() - start) / len(queries) * 1e6

    return {"Holobiont": lambda: timed(ours), "Vowpal Wabbit": lambda: timed(theirs)}


def imports() -> dict[str, Callable[[], float]]:
    def process(source: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-I", "-c", source], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e3

    sources = {
        "Holobiont": "from holobiont import Colony",
        "LangGraph": "from langgraph.graph import StateGraph",
        "Holobiont, with a colony": "from holobiont import Colony; Colony({'m': str})",
    }
    return {name: lambda source=source: process(source) - process("") for name, source in sources.items()}


def race(title: str, timers: dict[str, Callable[[], float]]) -> None:
    """The contenders take turns, so that a change of load meets them all. One round warms up."""
    _, *rounds = ({name: timer() for name, timer in timers.items()} for _ in range(1 + ROUNDS))
    print(title)
    for name in timers:
        times = [each[name] for each in rounds]
        ratio = median(each[name] / each["Holobiont"] for each in rounds)
        print(
            f"  {name:26}{median(times):9.1f}  ({min(times):.1f} to {max(times):.1f}){ratio:8.2f}x",
            flush=True,
        )


RACES = {
    "task": ("A 7-call task, CPU µs", tasks),
    "router": ("A decision and its feedback, CPU µs", decisions),
    "import": ("The import, CPU ms over an empty program", imports),
}

if __name__ == "__main__":
    print(f"Python {sys.version.split()[0]}")
    for chosen in sys.argv[1:] or RACES:
        title, contenders = RACES[chosen]
        race(title, contenders())
