"""Times Intuition beside its peers, in CPU time on one thread.

    intuition_peers.py guess FOLDER     a guess from Python, beside Vowpal Wabbit
    intuition_peers.py settle BINARY    a settle in the `settle` benchmark binary, beside SciPy

Needs numpy, scipy, vowpalwabbit and, for `guess`, a release build of the holobiont package.
"""

import argparse
import gzip
import json
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

import numpy as np
from scipy import sparse
from vowpalwabbit import Workspace

NEURONS, EDGES, K, ROUNDS, STARTS, REPEATS = 100_000, 56, 50, 30, 20, 7


def microseconds_each(call: Callable[[str], object], texts: list[str]) -> float:
    start = time.thread_time()
    for text in texts:
        call(text)
    return (time.thread_time() - start) / len(texts) * 1e6


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def plain_line(text: str) -> str:
    return "| " + " ".join(words(text))


def tuned_line(text: str) -> str:
    """Words, word pairs and character 3- and 4-grams."""
    marked = ["^", *words(text), "$"]
    pairs = [f"{a}_{b}" for a, b in pairwise(marked)]
    grams = [
        f"<{word}>"[at : at + n] for word in marked[1:-1] for n in (3, 4) for at in range(len(word) + 3 - n)
    ]
    spaces = {"w": marked[1:-1], "p:0.7": pairs, "c:0.5": grams}
    return " ".join(f"|{name} {' '.join(dict.fromkeys(features))}" for name, features in spaces.items())


def guess(folder: Path) -> None:
    with gzip.open(folder / "clinc150.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if row["label"]]
    train = [row for row in rows if row["split"] == "train"]
    random.Random(1).shuffle(train)
    texts = [row["text"] for row in rows if row["split"] == "test"]
    numbers = {label: at + 1 for at, label in enumerate(sorted({row["label"] for row in train}))}

    # Intuition's time includes reading the text, so the peer is timed with and without its lines ready made.
    contenders = {}
    for name, line, options in [
        ("Vowpal Wabbit, words only", plain_line, ""),
        ("Vowpal Wabbit, tuned", tuned_line, "-b 24 --loss_function logistic -l 1"),
    ]:
        model = Workspace(f"--oaa {len(numbers)} --quiet {options}")
        for row in train:
            model.learn(f"{numbers[row['label']]} {line(row['text'])}")
        contenders[name] = (model.predict, [line(text) for text in texts])
    contenders["the same, from the text"] = (
        lambda text: model.predict(tuned_line(text)),
        texts,
    )

    from holobiont import Intuition

    net = Intuition(seed=0)
    for row in train:
        net.teach(row["text"], row["label"])
    contenders["Intuition"] = (net.guess, texts)

    runs = [
        {name: microseconds_each(*contender) for name, contender in contenders.items()}
        for _ in range(REPEATS)
    ]
    for name in contenders:
        ratio = median(run[name] / run["Intuition"] for run in runs)
        print(f"{name:28}{median(run[name] for run in runs):8.1f} µs{ratio:6.1f}x")


def settle_in_scipy(graph: sparse.csr_array, winners: np.ndarray) -> list[int]:
    activations = np.ones(K, dtype=np.float32)
    for _ in range(ROUNDS):
        potentials = activations @ graph[winners]
        potentials[winners] += np.float32(0.7) * activations
        reached = np.flatnonzero(potentials > 0)
        winners = np.sort(reached[np.argpartition(potentials[reached], -K)[-K:]])
        activations = potentials[winners] / potentials[winners].max()
    return winners.tolist()


def settle(binary: Path) -> None:
    rng = np.random.default_rng(0)
    targets = rng.integers(NEURONS, size=NEURONS * EDGES, dtype="<i4")
    weights = rng.uniform(0.001, 1, NEURONS * EDGES).astype("<f4")
    graph = sparse.csr_array(
        (weights, targets, np.arange(NEURONS + 1, dtype=np.int32) * EDGES),
        (NEURONS, NEURONS),
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph")
        np.rec.fromarrays([targets, weights]).tofile(path)
        times = []
        for _ in range(REPEATS):
            starts = [np.sort(rng.choice(NEURONS, K, replace=False)) for _ in range(STARTS)]
            job = {
                "neurons": NEURONS,
                "rounds": ROUNDS,
                "starts": [start.tolist() for start in starts],
            }
            ours = json.loads(subprocess.check_output([binary, path], input=json.dumps(job).encode()))
            began = time.thread_time()
            theirs = [settle_in_scipy(graph, start) for start in starts]
            times.append(((time.thread_time() - began) / STARTS * 1e3, ours["milliseconds"]))
            if theirs != ours["winners"]:
                raise SystemExit("the winners differ")
    scipy_ms, our_ms = map(median, zip(*times, strict=True))
    print(f"SciPy {scipy_ms:.2f} ms, Holobiont {our_ms:.2f} ms, {median(a / b for a, b in times):.1f}x")
    print(f"the same winners from all {REPEATS * STARTS} starts")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("benchmark", choices=["guess", "settle"])
    parser.add_argument("path", type=Path)
    args = parser.parse_args()
    {"guess": guess, "settle": settle}[args.benchmark](args.path)
