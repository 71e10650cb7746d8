"""Times a settle in the `settle` benchmark binary beside SciPy, in CPU time on one thread. Needs scipy."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
from scipy import sparse

NEURONS, EDGES, K, ROUNDS, STARTS, REPEATS = 100_000, 56, 50, 30, 20, 7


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    settle(parser.parse_args().binary)
