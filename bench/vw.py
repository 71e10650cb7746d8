"""Vowpal Wabbit as a peer of the router. Needs `pip install vowpalwabbit`.

python bench/vw.py DATA >> bench/replay_peers.jsonl
"""

import argparse
import gzip
import json
import random
import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import vowpalwabbit

Task = dict[str, Any]
POLICIES = {"vw_epsilon": "", "vw_squarecb": "--squarecb"}
MASK = 2**64 - 1


def shuffled(count: int, state: int) -> list[int]:
    """The order of `holobiont eval replay` for a seed."""
    order = list(range(count))
    for last in range(count - 1, 0, -1):
        state = (state + 0x9E3779B97F4A7C15) & MASK
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
        other = (bits ^ bits >> 31) % (last + 1)
        order[last], order[other] = order[other], order[last]
    return order


def context(task_type: str, text: str) -> str:
    words = list(dict.fromkeys(re.findall("[a-z0-9]+", text.lower())))[:32]
    weighted = " ".join(f"{word}:{len(words) ** -0.5:.4f}" for word in words)
    return f"shared |t {re.sub(r'[^A-Za-z0-9]', '_', task_type)} |w {weighted}"


class Bandit:
    def __init__(self, flags: str, arms: int, seed: int) -> None:
        self.model = vowpalwabbit.Workspace(f"--cb_explore_adf -q ta -q wa --quiet {flags}")
        self.random = random.Random(seed)
        self.order = self.random.sample(range(arms), arms)
        self.actions = [f"|a arm{arm}" for arm in self.order]

    def play(self, shared: str, rewards: list[float]) -> float:
        lines = [shared, *self.actions]
        odds = self.model.predict(lines)
        (place,) = self.random.choices(range(len(odds)), odds)
        reward = rewards[self.order[place]]
        lines[1 + place] = f"0:{-reward}:{odds[place]} {lines[1 + place]}"
        self.model.learn(lines)
        return reward


def regret(tasks: list[Task], scenario: str, weight: float, flags: str, seeds: int) -> float:
    arms = list(tasks[0]["outcomes"])
    scale = max(statistics.fmean(task["outcomes"][arm]["cost"] for task in tasks) for arm in arms)
    outcomes = [[task["outcomes"][arm] for arm in arms] for task in tasks]
    rewards = [[one["quality"] - weight * one["cost"] / scale for one in row] for row in outcomes]
    sums: dict[str, Counter[int]] = defaultdict(Counter)
    for task, row in zip(tasks, rewards, strict=True):
        sums[task["type"]].update(dict(enumerate(row)))
    reference = {name: totals.most_common(1)[0][0] for name, totals in sums.items()}
    worst, *_, best = sorted(range(len(arms)), key=lambda arm: sum(row[arm] for row in rewards))
    lost = []
    for seed in range(seeds):
        bandit = Bandit(flags, len(arms), seed)
        for position, at in enumerate(shuffled(len(tasks), seed)[: 200 if scenario == "short" else None]):
            task, row = tasks[at], rewards[at].copy()
            if scenario == "drift" and position >= len(tasks) // 2:
                row[best], row[worst] = row[worst], row[best]
            won = bandit.play(context(task["type"], task["text"]), row)
            lost.append(rewards[at][reference[task["type"]]] - won)
    return statistics.fmean(lost)


def print_regrets(folder: Path) -> None:
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path) as lines:
            tasks = [json.loads(line) for line in lines]
        for scenario in ("full", "drift", "short"):
            seeds = 20 if scenario == "short" else 10 if len(tasks) < 1000 else 3
            for weight in (0.0, 0.3):
                for policy, flags in POLICIES.items():
                    cell = {
                        "set": path.name.split(".")[0],
                        "scenario": scenario,
                        "cost_weight": weight,
                    }
                    lost = round(regret(tasks, scenario, weight, flags, seeds), 6)
                    print(
                        json.dumps({**cell, "policy": policy, "seeds": seeds, "regret": lost}),
                        flush=True,
                    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    print_regrets(parser.parse_args().data)
