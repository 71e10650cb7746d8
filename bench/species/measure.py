"""Measures each species against `solo` and a majority vote at equal tokens, then the colony's policies.

    python bench/species/measure.py

Needs the `holobiont` command and package. Calls are saved in --out, so it goes on where it stopped, and
a second run calls no model.
"""

import argparse
import json
import math
import random
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from check import result_of

from holobiont import Colony, Model, Reply, Request

HERE = Path(__file__).parent
SPECIES = ["solo", "vote", "aco", "abc", "dbo", "fa", "sso"]
SAMPLES = 15
ORDERS = 20
FOLDS = 4
Row = dict[str, Any]


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def record(args: argparse.Namespace, name: str, tasks: Iterable[Row], swarms: Iterable[str]) -> list[Row]:
    """Each task's outcomes by swarm. It fails unless every one has run as designed."""
    path, out = args.out / f"{name}.jsonl", args.out / name
    path.write_text("".join(json.dumps(task) + "\n" for task in tasks))
    command = [args.command, "eval", "record", path, "--config", args.config, "--out", out]
    command += ["--yes"] * args.yes + [
        "--rescore",
        "--check",
        shlex.join([sys.executable, "-S", str(HERE / "check.py")]),
    ]
    subprocess.run([*command, "--swarms", ",".join(swarms)], check=True, stdout=subprocess.DEVNULL)
    return [row["outcomes"] for row in read(out / "outcomes.jsonl")]


def tokens(outcome: Row) -> int:
    return outcome["input_tokens"] + outcome["output_tokens"]


def gain(first: Sequence[float], second: Sequence[float]) -> str:
    """The mean difference, task by task, with Bonett and Price's 95% interval for paired proportions."""
    differences = [one - other for one, other in zip(first, second, strict=True)]
    padded = [*differences, -1, 1]
    centre = fmean(padded)
    margin = 1.96 * math.sqrt(fmean((each - centre) ** 2 for each in padded) / len(padded))
    return f"{fmean(differences):+.2f} ({centre - margin:+.2f} to {centre + margin:+.2f})"


def majority(task: Row, answers: Sequence[Row]) -> float:
    """The quality of the commonest result; of several, the first. Cut answers vote only if all are cut."""
    whole = [answer for answer in answers if "stopped" not in answer] or answers
    numbers = [result_of(task["text"], answer["answer"]) for answer in whole]
    votes = Counter(number for number in numbers if number is not None)
    return whole[numbers.index(votes.most_common(1)[0][0]) if votes else 0]["quality"]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in [header, ["---"] + ["--:"] * (len(header) - 1), *rows]:
        print("|", " | ".join(map(str, cells)), "|")
    print()


def species_table(tasks: list[Row], outcomes: dict[str, list[Row]], pools: list[list[Row]]) -> None:
    solo = [outcome["quality"] for outcome in outcomes["solo"]]
    spent = [fmean(sum(map(tokens, pool[:size])) for pool in pools) for size in range(1, len(pools[0]) + 1)]
    rows = []
    for species, results in outcomes.items():
        quality, used = [result["quality"] for result in results], fmean(map(tokens, results))
        size = 1 + min(range(len(spent)), key=lambda at: abs(spent[at] - used))
        voted = [majority(task, pool[:size]) for task, pool in zip(tasks, pools, strict=True)]
        cut = sum("stopped" in result for result in results)
        against = [
            gain(quality, solo),
            f"{size}: {spent[size - 1]:.0f}",
            f"{fmean(voted):.2f}",
            gain(quality, voted),
        ]
        rows.append([f"`{species}`", f"{fmean(quality):.2f}", f"{used:.0f}", cut])
        rows[-1] += against if species != "solo" else [""] * len(against)
    header = ["Species", "Right", "Tokens", "Cut", "Against `solo`", "Votes: tokens", "Majority right"]
    print_table([*header, "Against the majority"], rows)


class Saved:
    """A model that gives the saved reply to a greedy call, and one of the saved samples to any other."""

    def __init__(self, calls: list[Row]) -> None:
        self.max_tokens = calls[0]["request"]["max_tokens"]
        self.replies: dict[tuple[str, str, bool], list[Row]] = defaultdict(list)
        for call in sorted(calls, key=lambda call: call["key"]):
            asked = call["request"]
            key = asked["system"], asked["messages"][-1]["content"], asked["temperature"] == 0
            self.replies[key].append(call["reply"])

    def __call__(self, request: Request) -> Reply:
        replies = self.replies[request.system, request.messages[-1]["content"], request.temperature == 0]
        reply = replies[request.seed % len(replies)]
        used = {name: reply["usage"][name] for name in ["input_tokens", "output_tokens"]}
        return Reply(reply["text"], stop=reply["stop"], **used)


def play(saved: Saved, policy: str, seed: int, tasks: list[Row], lessons: list[Row]) -> dict[str, Any]:
    """A new colony's result for each task. Traits and mutations would need calls that were not saved."""
    model = Model(saved, max_tokens=saved.max_tokens, temperature=0)
    colony = Colony(
        {"m": model},
        check=lambda task, answer: result_of(task, answer) == float(task.expected),
        policy=policy,
        seed=seed,
        mechanisms={"traits": False, "mutation": False},
    )
    colony.warm_start(lessons)
    results = {
        task["id"]: colony.run(task["text"], type=task["type"], expected=task["expected"]) for task in tasks
    }
    assert not any(result.exceptions for result in results.values()), (
        "the colony made a call that was not saved"
    )
    return results


def colony_table(tasks: list[Row], outcomes: dict[str, list[Row]], saved: Saved) -> None:
    """Whatever is warm or chosen has seen the other folds' outcomes, and never the task's own."""
    played: dict[str, dict[str, list[tuple[float, int]]]] = defaultdict(lambda: defaultdict(list))

    def note(name: str, results: dict[str, Any]) -> None:
        for task, result in results.items():
            played[name][task].append((result.quality, result.input_tokens + result.output_tokens))

    def lesson(at: int, species: str) -> Row:
        outcome, arm = outcomes[species][at], "m" if species == "solo" else f"{species}:m"
        facts = {"type": tasks[at]["type"], "text": tasks[at]["text"], "arm": arm}
        return facts | {"quality": outcome["quality"], "cost": tokens(outcome)}

    for seed in range(ORDERS):
        order = random.Random(seed).sample(range(len(tasks)), len(tasks))
        note("`paper` policy", play(saved, "paper", seed, [tasks[at] for at in order], []))
        note("default, cold", play(saved, "adaptive", seed, [tasks[at] for at in order], []))
        for fold in range(FOLDS):
            new = order[fold::FOLDS]
            known = [at for at in order if at not in new]
            lessons = [lesson(at, species) for at in known for species in outcomes]
            note("default, warm", play(saved, "adaptive", seed, [tasks[at] for at in new], lessons))
            best = max(outcomes.values(), key=lambda results: sum(results[at]["quality"] for at in known))
            for name, results in [("best fixed swarm", best), ("`solo`", outcomes["solo"])]:
                for at in new:
                    played[name][tasks[at]["id"]].append((results[at]["quality"], tokens(results[at])))

    def means(name: str, column: int) -> list[float]:
        return [fmean(run[column] for run in played[name][task["id"]]) for task in tasks]

    rows = []
    for name in played:
        quality, used = means(name, 0), fmean(means(name, 1))
        others = ["`paper` policy", "best fixed swarm", "`solo`"]
        gains = [gain(quality, means(other, 0)) if other != name else "" for other in others]
        share = used / fmean(means("`paper` policy", 1))
        rows.append([name, f"{fmean(quality):.2f}", f"{used:.0f}", f"{share:.0%}", *gains])
    against = ["Against `paper`", "Against the best fixed", "Against `solo`"]
    print_table(["", "Right", "Tokens", "Of `paper`'s tokens", *against], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--half", choices=["report", "tune"], default="report")
    parser.add_argument("--tasks", type=int, default=28, help="how many, from the top of the half")
    parser.add_argument(
        "--config", type=Path, default=HERE / "models.toml", help="models named `large` and `small`"
    )
    parser.add_argument("--command", default="holobiont")
    parser.add_argument("--out", type=Path, default=Path("results/species"))
    parser.add_argument("--yes", action="store_true", help="spends money without asking")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)

    tasks = read(HERE / f"{args.half}.jsonl")[: args.tasks]
    swarms = {species: "large" if species == "solo" else f"{species}:large" for species in SPECIES}
    recorded = record(args, "species", tasks, swarms.values())
    outcomes = {species: [row[swarm] for row in recorded] for species, swarm in swarms.items()}
    copies = [
        task | {"id": f"{task['id']}/{n}", "temperature": 0.7} for task in tasks for n in range(SAMPLES)
    ]
    samples = [row["large"] for row in record(args, "samples", copies, ["large"])]
    pools = [
        [greedy, *samples[at * SAMPLES : (at + 1) * SAMPLES]] for at, greedy in enumerate(outcomes["solo"])
    ]

    print(f"{len(tasks)} tasks of {args.half}.jsonl\n")
    species_table(tasks, outcomes, pools)
    swarm_calls, sampled = (read(args.out / name / "saved-calls.jsonl") for name in ["species", "samples"])
    calls = [call for call in swarm_calls if call["request"]["temperature"] == 0] + sampled
    colony_table(tasks, outcomes, Saved(calls))

    record(args, "models", read(HERE / f"{args.half}.jsonl"), ["solo"])
    compare = [args.command, "eval", "compare", args.out / "models" / "outcomes.jsonl"]
    print(subprocess.run(compare, check=True, stdout=subprocess.PIPE, text=True).stdout)


if __name__ == "__main__":
    main()
