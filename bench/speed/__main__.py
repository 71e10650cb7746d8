"""Builds Holobiont, and times every feature through every interface, beside its peers. It prints Markdown.

python bench/speed                          all of it
python bench/speed router cards --via node  the workloads with one of those words in their title, in Node
python bench/speed start-up serve           the two parts that have tables of their own
"""

import argparse
import math
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import compress
from pathlib import Path

import contenders
import start_up
import table
import workloads
from command import Command
from contenders import Runner
from workloads import Job, Workload

Contender = Runner | Command

INTERFACES = ["rust", "c", "python", "node", "wasm", "command"]
# How many rounds, and how many seconds each. Where there is a peer, the ratio is worth a closer look.
USUAL, CLOSE = (5, 0.015), (7, 0.15)
# V8 compiles a hot loop several times over: so many rounds must bring no gain, at the first size and later.
JIT_ROUNDS = (20, 4)
# The command's tasks must outweigh the noise in its start-up.
TASKS_IN_A_RUN = 50


def seconds_each(contender: Contender, workload: Workload, count: int) -> float:
    """Times `count` operations, and ends the run unless they did their work."""
    start, end, calls, read, results = contender.do(workload.action, count)
    has_called = workload.calls is None or math.isclose(calls, workload.calls * count)
    if not has_called or read < workload.reads * count or results < workload.results * count:
        done = f"{calls} calls, {read} bytes of prompts and {results} results"
        raise SystemExit(f"{contender.name}, {workload.title}: {count} operations gave {done}")
    return max(end - start, 1e-6) / count


def warm_up(contender: Contender, workload: Workload, seconds: float, jit_rounds: int) -> int:
    """Returns how many operations take about so many seconds, once they have stopped getting quicker."""
    if isinstance(contender, Command):
        return 1 if workload.is_whole else TASKS_IN_A_RUN
    count, best, steady = workload.batch, math.inf, 0.0
    while steady < seconds * (jit_rounds if contender.column in ("Node", "WASM") else 1):
        each = seconds_each(contender, workload, count)
        has_gained = each < 0.9 * best and each * workload.batch < seconds
        best, steady = min(best, each), 0 if has_gained else steady + each * count
        count = workload.batch * math.ceil(min(10 * count, seconds / each) / workload.batch)
    return count


def prepare(contender: Contender, workload: Workload, job: Job, path: Path) -> bool:
    """Gives it the job that is written at `path`, and tells whether it offers the workload."""
    if "state" in job:
        own = Path(tempfile.mkdtemp(dir=path.parent))
        job, path = job | {"state": str(own / job["state"])}, own / path.name
        workloads.write(job, path)
    if isinstance(contender, Command):
        return not workload.is_primed and contender.take(job, workload.action)
    if workload.action not in contender.open(path):
        return False
    if workload.is_primed:
        contender.do("use", max(len(job["text"]), len(job["options"])))
    return True


def race(workload: Workload, entrants: list[Contender], folder: Path) -> table.Times:
    """At each size the contenders take turns, so that a change of load meets them all."""
    times: table.Times = {}
    rounds, seconds = CLOSE if workload.peers and len(workload.sizes) == 1 else USUAL
    for size in workload.sizes:
        job = workload.job(size)
        workloads.write(job, folder / "job")
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            offers = threads.map(partial(prepare, workload=workload, job=job, path=folder / "job"), entrants)
        jit_rounds = JIT_ROUNDS[size != workload.sizes[0]]
        counts = [(each, warm_up(each, workload, seconds, jit_rounds)) for each in compress(entrants, offers)]
        for contender, _ in counts:
            times.setdefault(contender.name, []).append([])
        for turn in range(rounds):
            for contender, count in counts:
                taken = times[contender.name][-1]
                if turn < 3 or sum(taken) * count < 2 * rounds * seconds:
                    taken.append(seconds_each(contender, workload, count))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(
        "speed", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("words", nargs="*", help="run only what has one of these in its title")
    parser.add_argument("--via", nargs="+", choices=INTERFACES, help="only these interfaces")
    parser.add_argument(
        "--data", nargs="+", default=[], type=Path, help="also the labelled sets in these folders"
    )
    parser.add_argument("--built", action="store_true", help="time what was built last time")
    args = parser.parse_args()

    def is_wanted(title: str) -> bool:
        return not args.words or any(word.lower() in title.lower() for word in args.words)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        everyone = [stack.enter_context(closing(each)) for each in [*contenders.runners(), Command(folder)]]
        everyone = [each for each in everyone if not args.via or each.column.lower().split()[0] in args.via]
        columns = [each.name for each in everyone if each.name == each.column]
        if not args.built:
            contenders.build(with_wasm="WASM" in columns)

        began, column_of = time.monotonic(), {each.name: each.column for each in everyone}
        everything = [*workloads.made_up(), *map(workloads.recorded, args.data)]
        for number, workload in enumerate(each for each in everything if is_wanted(each.title)):
            if number == 0:
                print(table.header(columns))
            names = [*(workload.only or columns), *workload.peers]
            entrants = [each for each in everyone if each.name in names]
            if times := race(workload, entrants, folder):
                print(*table.rows(workload, times, columns, column_of), sep="\n", flush=True)
        if is_wanted("start-up"):
            runners = [each for each in everyone if isinstance(each, Runner)]
            command = everyone[-1] if "Command" in columns else None
            print("", *start_up.lines(runners, command, folder), sep="\n", flush=True)
        if is_wanted("serve") and "Command" in columns:
            contenders.serve(is_built=args.built)
        print(f"That took {time.monotonic() - began:.0f} s.", file=sys.stderr)


main()
