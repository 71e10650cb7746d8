"""What is timed. Every runner gets the same jobs, so this is the only description of them.

A job is a file of `name<TAB>value` lines, in which a name that repeats makes a list:

    subject   colony, router, intuition, cards, memory, compare, or fixed or algorithm_1 (no allocator)
    config    as JSON: a colony's config, a router's arms, the cards, or the rows of outcomes
    text      what is asked, in turn
    options   in turn beside each text: the rest of a task as JSON, or a router's type of task
    stored    what an intuition is taught or a memory remembers, each with a `label` (its episode)
    check, listen, full, at_once, state
              score each answer; take the trace; use the full WASM module; tasks side by side; a SQLite file
"""

import gzip
import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Job = dict[str, Any]

REPLY_BYTES = 1024
QUESTION = "Review this login handler for flaws."
SPECIES = {"solo": 1, "cascade": None, "vote": None, "aco": 4, "abc": 4, "fa": 7, "sso": 7, "dbo": 5}
TYPES = ["code", "data", "design", "security"]
VOCABULARY = 200_000
# The commonest made-up words. FTS5 is spared them in memory's questions.
GRAMMAR = re.findall(
    r"\w+",
    """a about an and are as at be by did discuss discussed discussing discussion do does for from had has
    have how in is it of on or said say summarize talking that the their they think this to was were what when
    which who why with""",
)
SYLLABLES = {ord("0") + digit: consonant + "aou"[digit % 3] for digit, consonant in enumerate("bdfgklmnpr")}

FLOORS = ("Rust alone", "C alone", "Python alone", "asyncio.gather", "Promise.all")
FRAMEWORKS = ("LangGraph", "Agno", "Vercel AI SDK")
CLASSIFIERS = ("Vowpal Wabbit", "Vowpal Wabbit, lines ready made", "Vowpal Wabbit, words only")


@dataclass(frozen=True)
class Workload:
    name: str
    job: Callable[[int], Job]
    sizes: Sequence[int] = (1,)
    # What the sizes count.
    unit: str = ""
    # Whether one operation should cost the same at every size. If not, it may grow as the size does.
    is_flat: bool = False
    # use: one task or question; build: make and fill the subject; reload: save and load it; report;
    # page: `holobiont viz`; compare.
    action: str = "use"
    # Whether each text and each of the options is used once before the clock starts.
    is_primed: bool = False
    # Operations come in multiples of this, so that every contender meets the same questions.
    batch: int = 1
    peers: Sequence[str] = ()
    # The only interfaces to time, where the others would take minutes to prepare.
    only: Sequence[str] = ()
    # What each operation must show: its model calls, and the least of prompt bytes and of results.
    calls: int | None = None
    reads: int = 0
    results: float = 1

    @property
    def is_whole(self) -> bool:
        """Whether one operation takes in all of the data, and so is shown in milliseconds."""
        return self.action != "use"

    @property
    def title(self) -> str:
        sizes = " / ".join(f"{size:,}" for size in self.sizes)
        return f"{self.name}: {sizes} {self.unit}" if self.unit else self.name


def sentences(count: int, length: int, seed: int = 0) -> list[str]:
    """Words by Zipf's law: the rarer, the longer."""
    draw = random.Random(seed)

    def word() -> str:
        rank = int(VOCABULARY ** draw.random())
        return GRAMMAR[rank] if rank < len(GRAMMAR) else str(rank).translate(SYLLABLES)

    return [" ".join(word() for _ in range(length)) for _ in range(count)]


def colony(
    options: list[Job], words: int = 30, models: int = 2, config: Job | None = None, **job: Any
) -> Job:
    priced = [{"name": f"m{n}", "input_price": n / 10, "output_price": n / 2} for n in range(1, models + 1)]
    text = sentences(min(200, 1 + 20_000 // words), words)
    config = {"models": priced, **(config or {})}
    return {"subject": "colony", "config": config, "text": text, "options": options, "check": 1} | job


def typed(count: int = len(TYPES)) -> list[Job]:
    return [{"type": f"type {number}"} for number in range(count)]


def seven_calls(**job: Any) -> Job:
    return colony([{"type": "security", "species": "sso"}], models=1, text=[QUESTION], **job)


def conversation(turns: int) -> Job:
    said = enumerate(sentences(turns, 30))
    messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in said]
    return colony([{"type": "chat", "conversation": "c1", "species": "solo", "messages": messages}])


def history(tasks: int, types: int = len(TYPES)) -> Job:
    return colony(typed(types), text=sentences(200, 30) * (tasks // 200) or sentences(tasks, 30))


def router(arms: int = 5, types: int = len(TYPES), words: int = 30) -> Job:
    return {
        "subject": "router",
        "config": [str(arm) for arm in range(arms)],
        "text": sentences(min(2000, 60_000 // words), words),
        "options": [task["type"] for task in typed(types)],
    }


def parts(texts: list[str], count: int, rare: bool = False) -> list[str]:
    """The first six words of some stored texts, or their two rarest, which is FTS5's best case."""
    chosen = [text.split() for text in random.Random(1).choices(texts, k=count)]
    if rare:
        return [
            " ".join(sorted(words, key=lambda word: (word in GRAMMAR, -len(word)))[:2]) for words in chosen
        ]
    return [" ".join(words[:6]) for words in chosen]


def intuition(labels: int) -> Job:
    stored = sentences(2 * labels, 9)
    label = [f"label {at % labels}" for at in range(len(stored))]
    return {"subject": "intuition", "stored": stored, "label": label, "text": parts(stored, 200), "full": 1}


def cards(count: int, rare: bool = False) -> Job:
    said = sentences(3 * count, 7)
    deck = [{"id": str(id), "when": said[3 * id : 3 * id + 3], "answer": "An answer."} for id in range(count)]
    return {"subject": "cards", "config": deck, "text": parts(said, 20, rare), "full": 1}


def answered_by_cards(count: int) -> Job:
    deck = cards(count)["config"]
    return colony(typed(), config={"cards": deck}, text=[card["when"][0] for card in deck[:100]], full=1)


def remembered(tasks: int) -> Job:
    return colony([{"type": "chat", "user": "ana", "remember": True}], text=sentences(tasks, 30), full=1)


def memory(records: int, rare: bool = False) -> Job:
    stored, episodes = sentences(records, 14), [f"e{at // 50}" for at in range(records)]
    return {
        "subject": "memory",
        "stored": stored,
        "label": episodes,
        "text": parts(stored, 20, rare),
        "full": 1,
    }


def outcomes(tasks: int) -> Job:
    draw = random.Random(0)

    def row(at: int, text: str) -> Job:
        arms = {f"m{n}": {"quality": int(draw.random() < 0.5 + n / 10), "cost": n / 1000} for n in (1, 2, 3)}
        return {"id": str(at), "type": TYPES[at % len(TYPES)], "text": text, "outcomes": arms}

    return {"subject": "compare", "config": [*map(row, range(tasks), sentences(tasks, 12))], "full": 1}


def made_up() -> Iterator[Workload]:
    sso = {"calls": 7, "reads": 12 * REPLY_BYTES}
    yield Workload("7-call task", lambda _: seven_calls(check=0), peers=FLOORS + FRAMEWORKS, **sso)
    yield Workload("7-call task, checked", lambda _: seven_calls(), **sso)
    yield Workload("7-call task, checked and traced", lambda _: seven_calls(listen=1), results=5, **sso)
    yield Workload("7-call task, checked, in a state file", lambda _: seven_calls(state="state.db"), **sso)
    side_by_side = {"sizes": (10, 100, 1000), "unit": "at once", "is_flat": True, "batch": 1000}
    yield Workload("7-call task, checked", lambda count: seven_calls(at_once=count), **side_by_side, **sso)

    for name, calls in SPECIES.items():
        options = [task | {"species": name} for task in typed()]
        job = lambda words, options=options: colony(options, words)  # noqa: E731
        yield Workload(f"species `{name}`", job, (30, 300, 3000), "words", calls=calls)

    yield Workload("routed task", lambda models: colony(typed(), models=models), (2, 20, 64), "models")
    yield Workload(
        "routed task", lambda types: colony(typed(types)), (100, 1000, 10_000), "types", True, is_primed=True
    )
    seen = {"sizes": (400, 4000, 40_000), "unit": "tasks seen", "is_flat": True, "is_primed": True}
    yield Workload("routed task", history, **seen)
    yield Workload(
        "routed task, untyped", lambda words: colony([{}], words, full=1), (30, 300, 3000), "words"
    )
    yield Workload("conversation", conversation, (10, 100, 1000), "turns", calls=1)
    yield Workload(
        "task that a card answers", answered_by_cards, (100, 1000, 10_000), "cards", calls=0, is_primed=True
    )
    yield Workload(
        "task that recalls and is remembered", remembered, (100, 1000, 10_000), "tasks seen", is_primed=True
    )

    yield Workload("router", lambda _: router(), peers=CLASSIFIERS[:1])
    yield Workload("router", lambda arms: router(arms=arms), (5, 50, 500), "arms")
    yield Workload(
        "router", lambda types: router(types=types), (1000, 10_000, 100_000), "types", True, is_primed=True
    )
    yield Workload("router", lambda words: router(words=words), (30, 300, 3000), "words", True)
    yield Workload("router, no allocator", lambda _: {"subject": "fixed"})
    yield Workload("router, no allocator, the paper's rule", lambda _: {"subject": "algorithm_1"})

    yield Workload("intuition, guess", intuition, (10, 100, 1000), "labels", peers=CLASSIFIERS, results=0.9)
    yield Workload(
        "intuition, teach", lambda count: intuition(count // 2), (4, 40, 400), "texts", action="build"
    )
    yield Workload("intuition, save and load", intuition, (2, 20, 200), "labels", action="reload")

    search = {"peers": ("FTS5",), "batch": 20, "results": 0.5}
    yield Workload("cards, route", cards, (100, 1000, 10_000), "cards", **search)
    yield Workload("cards, index", cards, (30, 300, 3000), "cards", action="build")
    yield Workload("cards, save and load", cards, (30, 300, 3000), "cards", action="reload")
    yield Workload("memory, recall", memory, (1000, 10_000, 100_000), "records", **search)
    yield Workload("memory, remember", memory, (100, 1000, 10_000), "records", action="build")
    yield Workload("memory, save and load", memory, (100, 1000, 10_000), "records", action="reload")
    search["only"] = ("Python",)
    yield Workload("cards, route", cards, (100_000,), "cards", **search)
    yield Workload(
        "cards, two rare words", lambda count: cards(count, True), (100, 1000, 10_000), "cards", **search
    )
    yield Workload("memory, recall", memory, (1_000_000,), "records", **search)
    yield Workload(
        "memory, two rare words",
        lambda count: memory(count, True),
        (1000, 10_000, 100_000),
        "records",
        **search,
    )

    yield Workload(
        "colony, save and load", history, (100, 1000, 10_000), "tasks", action="reload", is_primed=True
    )
    yield Workload(
        "report",
        lambda types: history(2000, types),
        (10, 100, 1000),
        "types",
        action="report",
        is_primed=True,
    )
    yield Workload("report of a run, as a page", history, (20, 200, 2000), "tasks", action="page")
    yield Workload("replay and compare", outcomes, (30, 300, 3000), "tasks", action="compare")


def read(path: Path) -> list[Job]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def recorded(folder: Path) -> Workload:
    """A labelled set, in a folder as the `intuition`, `cards` or `recall` benchmark takes it."""
    draw, job = random.Random(0), {"full": 1}
    if (clinc := folder / "clinc150.jsonl.gz").exists():
        rows = [row for row in read(clinc) if row["label"]]
        train = [row for row in rows if row["split"] == "train"]
        draw.shuffle(train)
        job |= {"subject": "intuition", "stored": [row["text"] for row in train]}
        job["label"] = [row["label"] for row in train]
        name, peers, asked = (
            "intuition, guess: CLINC150",
            CLASSIFIERS,
            [r for r in rows if r["split"] == "test"],
        )
    elif (folder / "cards.jsonl.gz").exists():
        job |= {"subject": "cards", "config": read(folder / "cards.jsonl.gz")}
        name, peers, asked = f"cards, route: {folder.name}", ("FTS5",), read(folder / "queries.jsonl.gz")
    else:
        turns = read(folder / "turns.jsonl.gz")
        job |= {
            "subject": "memory",
            "stored": [f"{turn.get('speaker', '')} {turn['text']}" for turn in turns],
        }
        job["label"] = [turn.get("episode", "e") for turn in turns]
        name, peers, asked = f"memory, recall: {folder.name}", ("FTS5",), read(folder / "queries.jsonl.gz")
    job["text"] = [row["text"] for row in draw.sample(asked, min(1000, len(asked)))]
    return Workload(name, lambda _: job, peers=peers, batch=len(job["text"]), only=("Python",), results=0.1)


def write(job: Job, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for name, values in job.items():
            for value in values if isinstance(values, list) and name != "config" else [values]:
                line = (
                    " ".join(value.split())
                    if isinstance(value, str)
                    else json.dumps(value, ensure_ascii=False)
                )
                if value != 0:
                    print(name, line, sep="\t", file=file)
