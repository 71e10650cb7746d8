"""CPU time of `Knowledge.route` and `Memory.recall` from Python, beside SQLite FTS5 in one run.

Needs a release build of the holobiont package.
"""

import argparse
import gzip
import json
import random
import re
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from holobiont import Knowledge, Memory

ROUNDS = 5
QUESTIONS = 1000
VOCABULARY = 200_000
# FTS5 is spared these in memory's questions.
GRAMMAR = re.findall(
    r"\w+",
    """a about an and are as at be by did discuss discussed discussing discussion do does for from had has
    have how in is it of on or said say summarize talking that the their they think this to was were what when
    which who why with""",
)

Row = dict[str, Any]


def words(text: str) -> list[str]:
    """Runs of ASCII letters and digits, and the overlapping pairs of Han characters."""
    return re.findall("[a-z0-9]+", text.lower()) + re.findall("(?=([\u4e00-\u9fff]{2}))", text)


def race(
    name: str, ours: Callable[[str], object], texts: list[str], asked: list[str], spared: list[str]
) -> None:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize = 'porter unicode61')")
    database.executemany("INSERT INTO t VALUES (?)", ([" ".join(words(text))] for text in texts))
    database.execute("INSERT INTO t(t) VALUES ('optimize')")
    # FTS5's queries are made before its clock starts; ours start from the raw text.
    queries = [
        " OR ".join(f'"{word}"' for word in sorted({*words(text)} - {*spared})) or '""' for text in asked
    ]

    def search(query: str) -> object:
        return database.execute(
            "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10", [query]
        ).fetchall()

    def micros(ask: Callable[[str], object], questions: list[str]) -> float:
        start = time.process_time()
        for question in questions:
            ask(question)
        return (time.process_time() - start) / len(questions) * 1e6

    rounds = [(micros(ours, asked), micros(search, queries)) for _ in range(ROUNDS)]
    mine, theirs = map(median, zip(*rounds, strict=True))
    print(
        f"{name:28}{len(texts):>9,} texts{mine:10.1f} µs, FTS5{theirs:10.1f} µs{theirs / mine:7.1f}x",
        flush=True,
    )


def race_cards(name: str, cards: list[Row], asked: list[str]) -> None:
    texts = [" ".join([card.get("title", ""), card.get("body", ""), *card.get("when", ())]) for card in cards]
    race(name, Knowledge(cards).route, texts, asked, [])


def race_memory(name: str, turns: list[Row], asked: list[str]) -> None:
    memory, texts = Memory(), [f"{turn.get('speaker', '')} {turn['text']}" for turn in turns]
    for turn, text in zip(turns, texts, strict=True):
        memory.remember(text, episode=turn.get("episode"))
    race(name, lambda text: memory.recall(text, k=10), texts, asked, GRAMMAR)


def read(path: Path) -> list[Row]:
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def sentence(draw: random.Random, length: int) -> str:
    """Words by Zipf's law, of which the commonest are English grammar."""

    def word(rank: int) -> str:
        return GRAMMAR[rank] if rank < len(GRAMMAR) else str(rank).translate(SYLLABLES)

    return " ".join(word(int(VOCABULARY ** draw.random())) for _ in range(length))


SYLLABLES = {ord("0") + digit: consonant + "aou"[digit % 3] for digit, consonant in enumerate("bdfgklmnpr")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets", nargs="*", type=Path, help="folders as the cards and recall benchmarks take them"
    )
    parser.add_argument("--cards", type=int, help="also make up a deck of this many cards")
    parser.add_argument("--records", type=int, help="also make up a memory of this many records")
    args, draw = parser.parse_args(), random.Random(0)
    for folder in args.sets:
        asked = [row["text"] for row in read(folder / "queries.jsonl.gz")]
        asked = draw.sample(asked, min(QUESTIONS, len(asked)))
        if (folder / "cards.jsonl.gz").exists():
            race_cards(folder.name, read(folder / "cards.jsonl.gz"), asked)
        else:
            race_memory(folder.name, read(folder / "turns.jsonl.gz"), asked)
    if args.cards:
        cards = [{"id": str(id), "when": [sentence(draw, 7) for _ in range(3)]} for id in range(args.cards)]
        race_cards(
            "made-up cards", cards, [card["when"][0].rsplit(" ", 1)[0] for card in draw.choices(cards, k=30)]
        )
    if args.records:
        turns = [{"text": sentence(draw, 14), "episode": f"e{at // 50}"} for at in range(args.records)]
        race_memory(
            "made-up records", turns, [" ".join(t["text"].split()[:6]) for t in draw.choices(turns, k=30)]
        )


if __name__ == "__main__":
    main()
