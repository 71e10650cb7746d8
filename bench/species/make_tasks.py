"""Writes tune.jsonl and report.jsonl: short tasks of the paper's four types, each with one right answer.

The templates and the security facts are model-written. A program works out every other answer.
"""

import json
import random
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

PER_TYPE = 30
Case = tuple[str, object]
rng = random.Random(0)
pick = rng.randint


def numbers(count: int, high: int = 20) -> list[int]:
    return rng.sample(range(1, high), count)


def listed(values: list[int]) -> str:
    return ", ".join(map(str, values))


def code() -> Iterator[Case]:
    words = ["ant", "bee", "wasp", "moth", "spider", "beetle", "fly", "hornet", "aphid"]
    for expression in [
        f"{pick(11, 40)} % {pick(3, 9)}",
        f"len({rng.choice(words)!r} + {rng.choice(words)!r})",
        f"{numbers(4)}[{pick(1, 2)}]",
        f"{pick(2, 9)} + {pick(2, 9)} * {pick(2, 9)}",
        f"max({pick(1, 20)}, {pick(2, 6)} * {pick(2, 6)})",
        f"{pick(11, 60)} // {pick(3, 9)}",
    ]:
        yield f"In Python, what is the value of {expression}?", eval(expression)


def data() -> Iterator[Case]:
    values = numbers(3, 40)
    yield f"What is the sum of {listed(values)}?", sum(values)
    values = numbers(5)
    yield f"What is the median of {listed(values)}?", statistics.median(values)
    mean, step = pick(10, 30), pick(2, 8)
    yield f"What is the mean of {mean - step} and {mean + step}?", mean
    share, rows = rng.choice([5, 10, 15, 20, 25, 30, 75]), 20 * pick(2, 15)
    yield f"{share}% of {rows} rows are empty. How many rows are empty?", share * rows // 100
    values = numbers(4, 30)
    yield f"What is the range (largest minus smallest) of {listed(values)}?", max(values) - min(values)
    values = numbers(5, 90)
    yield f"What is the second largest of {listed(values)}?", sorted(values)[-2]


def design() -> Iterator[Case]:
    rate, servers = 10 * pick(2, 9), pick(3, 12)
    yield f"One server takes {rate} users. How many servers do {rate * servers} users need?", servers
    shards, copies = pick(4, 16), pick(2, 5)
    yield (
        f"Each of {shards} shards is stored {copies} times. How many copies is that in all?",
        shards * copies,
    )
    limit, used = 50 * pick(2, 8), numbers(2, 45)
    yield f"Two steps take {used[0]} and {used[1]} ms. How many ms are left of {limit}?", limit - sum(used)
    arrive, leave, seconds = pick(8, 15), pick(2, 6), pick(3, 9)
    yield (
        f"Each second {arrive} jobs join a queue and {leave} leave. How many wait after {seconds} seconds?",
        (arrive - leave) * seconds,
    )
    items, page = pick(21, 99), rng.choice([10, 20, 25])
    yield f"A page holds {page} items. How many pages do {items} items need?", -(-items // page)
    every, hours = rng.choice([5, 10, 15, 20, 30]), pick(2, 6)
    yield f"A job runs every {every} minutes. How many times in {hours} hours?", hours * 60 // every


PORTS = {
    "SSH": 22,
    "HTTPS": 443,
    "Telnet": 23,
    "RDP": 3389,
    "DNS": 53,
    "LDAPS": 636,
    "SMB": 445,
    "IMAPS": 993,
}
PORTS |= {"Kerberos": 88, "PostgreSQL": 5432}
BITS = {
    "an MD5 hash": 128,
    "a SHA-1 hash": 160,
    "an AES block": 128,
    "a DES block": 64,
    "a ChaCha20 key": 256,
}
BITS |= {"an IPv6 address": 128, "a MAC address": 48, "an IPv4 address": 32, "a UUID": 128, "a TCP port": 16}


def security() -> Iterator[Case]:
    service = rng.choice(list(PORTS))
    yield f"Which port must a firewall open for {service}?", PORTS[service]
    thing = rng.choice(list(BITS))
    yield f"How many bits long is {thing}?", BITS[thing]
    mode = [rng.choice([6, 7]), rng.choice([0, 4, 5, 6]), rng.choice([0, 4, 5])]
    letters = "".join(c if digit & 4 >> at else "-" for digit in mode for at, c in enumerate("rwx"))
    yield f"Which octal chmod mode gives {letters}?", "".join(map(str, mode))
    size = 4 * pick(2, 16)
    yield f"A key is {size} bytes long. How many bits is that?", size * 8
    prefix = pick(20, 30)
    yield f"How many addresses does an IPv4 rule for a /{prefix} cover?", 2 ** (32 - prefix)
    symbols, length = pick(2, 10), pick(2, 3)
    yield f"A lock has {length} dials of {symbols} symbols. How many codes are there?", symbols**length


def distinct(templates: Callable[[], Iterator[Case]]) -> list[Case]:
    """Twice PER_TYPE cases in which the templates take turns, and no text comes twice."""
    cases: dict[str, object] = {}
    while len(cases) < 2 * PER_TYPE:
        drawn = list(templates())
        text, answer = drawn[len(cases) // 2 % len(drawn)]
        cases.setdefault(text, answer)
    return list(cases.items())


kinds = {kind.__name__: distinct(kind) for kind in [code, data, design, security]}
for half, name in enumerate(["tune", "report"]):
    with Path(__file__).with_name(f"{name}.jsonl").open("w") as file:
        for at in range(PER_TYPE):
            for kind, cases in kinds.items():
                text, answer = cases[2 * at + half]
                task = {"id": f"{name}-{kind}-{at + 1:02}", "type": kind, "text": f"{text} Answer briefly."}
                print(json.dumps(task | {"expected": str(answer)}), file=file)
