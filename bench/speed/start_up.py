"""What it costs to start: CPU time and memory to a first answer, Python's import, and the WASM download."""

import gzip
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import workloads
from command import Command, cpu_seconds
from contenders import PYTHON, ROOT, Runner
from table import figure, row

ROUNDS = 3
IMPORTS = {"Holobiont": "from holobiont import Colony", "LangGraph": "from langgraph.graph import StateGraph"}


def fresh(runner: Runner, jobs: list[Path]) -> list[float]:
    """A new process's milliseconds and megabytes after the first job, and then after all of them."""
    figures, runner = [], replace(runner, process=None)
    for job in jobs:
        if not runner.open(job):
            break
        figures.append((runner.do("use", 1).end * 1e3, runner.megabytes()))
    runner.close()
    return [*figures[0], *(figures[-1] if len(figures) > 1 else ())]


def lines(runners: list[Runner], command: Command | None, folder: Path) -> Iterator[str]:
    task = workloads.seven_calls(check=0)
    jobs = [task, task | {"full": 1}, workloads.intuition(10), workloads.cards(10), workloads.memory(10)]
    small, full, *stages = paths = [folder / f"start-{at}" for at in range(len(jobs))]
    for job, path in zip(jobs, paths, strict=True):
        workloads.write(job, path)

    yield "| A new process | CPU ms to a first answer | MB | After intuition, cards and memory, ms | MB |"
    yield "|---|--:|--:|--:|--:|"
    for runner in runners:
        if runner.name == "WASM":
            cases = {"WASM": [small], "WASM, full": [full, *stages]}
        elif runner.name == runner.column:
            cases = {runner.name: [small, *stages]}
        elif runner.name in workloads.FLOORS + workloads.FRAMEWORKS:
            cases = {f"*{runner.name}*": [small]}
        else:
            continue
        for name, given in cases.items():
            rounds = 1 if runner.name in workloads.FRAMEWORKS else ROUNDS
            figures = zip(*(fresh(runner, given) for _ in range(rounds)), strict=True)
            yield row([name, *(figure(median(each)) for each in figures), "", ""][:5])
    if command and command.take(task, "use"):
        yield row(["Command", figure(command.start_up * 1e3), "", "", ""])

    columns = {runner.column for runner in runners}
    if "Python" in columns:
        rounds = [
            [cpu_seconds(PYTHON, "-c", code) for code in ["", *IMPORTS.values()]] for _ in range(ROUNDS)
        ]
        empty, ours, theirs = (median(each) * 1e3 for each in zip(*rounds, strict=True))
        ours, theirs = ours - empty, theirs - empty
        yield f"\nPython's import: {ours:.0f} ms, 1/{theirs / ours:.0f} of LangGraph's {figure(theirs)} ms."
    if "WASM" in columns:
        modules = [(ROOT / f"wasm/dist/holobiont{name}.wasm").read_bytes() for name in ["", "-full"]]
        small_kb, full_kb = (len(gzip.compress(module)) / 1000 for module in modules)
        yield f"\nWASM, gzipped: {small_kb:,.0f} KB, and {full_kb:,.0f} KB for the full module."
