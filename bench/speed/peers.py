"""The runner for the peers in Python: `peers.py NAME`."""

from __future__ import annotations

import json
import operator
import random
import re
import sqlite3
import sys
from collections.abc import Callable
from itertools import cycle, pairwise
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from runner import QUALITY, awaited, each, fake, gathered, serve
from workloads import GRAMMAR

if TYPE_CHECKING:
    from runner import Actions, Job


class State(TypedDict, total=False):
    question: str
    drafts: Annotated[list[str], operator.add]
    revisions: Annotated[list[str], operator.add]
    answer: str


def langgraph(job: Job) -> Actions:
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
        return (await app.ainvoke({"question": job["text"][0]}))["answer"]

    return {"use": awaited(task)}


def agno(job: Job) -> Actions:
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

    return gathered(job, ask)


def bandit(job: Job) -> Actions:
    from vowpalwabbit import Workspace

    model, draw, types = Workspace("--cb_explore_adf -q sa --quiet"), random.Random(0), cycle(job["options"])
    arms = [f"|a {arm}" for arm in json.loads(job["config"][0])]

    def use(text: str) -> int:
        lines = [f"shared |s {next(types).replace(' ', '_')} {text}", *arms]
        odds = model.predict(lines)
        (arm,) = draw.choices(range(len(arms)), odds)
        lines[1 + arm] = f"0:{-QUALITY[arm]}:{odds[arm]} {arms[arm]}"
        model.learn(lines)
        return 1

    return {"use": each(use, job["text"])}


def plain_line(text: str) -> str:
    return "| " + " ".join(re.findall(r"[^\W_]+", text.lower()))


def tuned_line(text: str) -> str:
    """Words, word pairs and character 3- and 4-grams."""
    words = re.findall(r"[^\W_]+", text.lower())
    pairs = [f"{a}_{b}" for a, b in pairwise(["^", *words, "$"])]
    grams = [f"<{word}>"[at : at + n] for word in words for n in (3, 4) for at in range(len(word) + 3 - n)]
    spaces = {"w": words, "p:0.7": pairs, "c:0.5": grams}
    return " ".join(f"|{name} {' '.join(dict.fromkeys(features))}" for name, features in spaces.items())


def classifier(job: Job, line: Callable[[str], str], is_ready_made: bool) -> Actions:
    from vowpalwabbit import Workspace

    numbers = {label: at + 1 for at, label in enumerate(sorted({*job["label"]}))}
    tuning = "-b 24 --loss_function logistic -l 1" if line is tuned_line else ""
    model = Workspace(f"--oaa {len(numbers)} --quiet {tuning}")
    for text, label in zip(job["stored"], job["label"], strict=True):
        model.learn(f"{numbers[label]} {line(text)}")
    if is_ready_made:
        return {"use": each(lambda ready: model.predict(ready) > 0, [*map(line, job["text"])])}
    return {"use": each(lambda text: model.predict(line(text)) > 0, job["text"])}


def words(text: str) -> list[str]:
    """Runs of ASCII letters and digits, and the overlapping pairs of Han characters."""
    found = re.findall("[a-z0-9]+", text.lower())
    return found if text.isascii() else found + re.findall("(?=([\u4e00-\u9fff]{2}))", text)


def fts5(job: Job) -> Actions:
    """Its queries are made before its clock starts, while Holobiont starts from the raw text."""
    texts, spared = job.get("stored"), {*GRAMMAR}
    if texts is None:
        fields = ("title", "body", "text", "when", "examples")
        texts = [
            " ".join(str(card.get(name, "")) for name in fields) for card in json.loads(job["config"][0])
        ]
        spared.clear()
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize = 'porter unicode61')")
    database.executemany("INSERT INTO t VALUES (?)", ([" ".join(words(text))] for text in texts))
    database.execute("INSERT INTO t(t) VALUES ('optimize')")
    queries = [" OR ".join(f'"{word}"' for word in sorted({*words(text)} - spared)) for text in job["text"]]
    search = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
    return {"use": each(lambda query: len(database.execute(search, [query or '""']).fetchall()), queries)}


PEERS: dict[str, Callable[[Job], Actions]] = {
    "LangGraph": langgraph,
    "Agno": agno,
    "Vowpal Wabbit": lambda job: bandit(job) if "options" in job else classifier(job, tuned_line, False),
    "Vowpal Wabbit, lines ready made": lambda job: classifier(job, tuned_line, True),
    "Vowpal Wabbit, words only": lambda job: classifier(job, plain_line, True),
    "FTS5": fts5,
}

if __name__ == "__main__":
    serve(PEERS[sys.argv[1]])
