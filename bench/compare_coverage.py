"""Tests the intervals and advice of `holobiont.compare` against tasks that it was not shown.

Each round compares on a random sample of a file. The truth is then measured on the other tasks: routers
that are warm-started from the sample serve them, a fold's worth each, beside the file's strongest arm.
"""

import argparse
import gzip
import json
import random
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from holobiont import Router, compare

Task = dict[str, Any]
TOLERANCE = 0.05


def served(sample: list[Task], others: list[Task], arms: list[str]) -> list[str]:
    """The arm that deployed routing gives each of the other tasks."""
    warm = Router(arms)
    warm.warm_start(
        {"type": task["type"], "text": task["text"], "arm": arm, "quality": it["quality"], "cost": it["cost"]}
        for task in sample
        for arm, it in task["outcomes"].items()
    )
    saved, chosen = warm.to_bytes(), []
    for at, task in enumerate(others):
        if at % (len(sample) // 5) == 0:
            router = Router.from_bytes(saved)
        choice = router.choose(type=task["type"], text=task["text"])
        outcome = task["outcomes"][choice.arm]
        router.feedback(choice.id, outcome["quality"], outcome["cost"])
        chosen.append(choice.arm)
    return chosen


def mean(measure: str, tasks: list[Task], arms: list[str]) -> float:
    return fmean(task["outcomes"][arm][measure] for task, arm in zip(tasks, arms, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="outcomes, as gzipped JSON Lines")
    parser.add_argument("--tasks", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=100)
    args = parser.parse_args()
    tasks = [json.loads(line) for line in gzip.decompress(args.file.read_bytes()).splitlines()]
    arms = list(tasks[0]["outcomes"])
    baseline = max(arms, key=lambda arm: mean("quality", tasks, [arm] * len(tasks)))
    counts: Counter[str] = Counter()
    for seed in range(args.rounds):
        random.Random(seed).shuffle(tasks)
        sample, others = tasks[: args.tasks], tasks[args.tasks : args.tasks + 3000]
        result = compare(sample, baseline=baseline, tolerance=TOLERANCE, policies=[], seeds=5)
        warm = next(row for row in result.contenders if row.name == "adaptive_warm")
        routed, fixed = served(sample, others, arms), [baseline] * len(others)
        gain = mean("quality", others, routed) - mean("quality", others, fixed)
        saving = 1 - mean("cost", others, routed) / mean("cost", others, fixed)
        counts["gain covered"] += warm.gain.low <= gain <= warm.gain.high
        counts["saving covered"] += bool(warm.saving and warm.saving.low <= saving <= warm.saving.high)
        advice = result.recommendation
        advised = [advice.arm] * len(others) if advice.arm else routed
        counts[advice.advice] += 1
        loss = mean("quality", others, fixed) - mean("quality", others, advised)
        counts["harmful"] += advised != fixed and loss > TOLERANCE
    print(dict(counts))


if __name__ == "__main__":
    main()
