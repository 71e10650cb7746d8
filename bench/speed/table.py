"""The results as Markdown."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median

from workloads import FLOORS, Workload

# By contender, for each size, the seconds that an operation took in each round.
Times = dict[str, list[list[float]]]

# Larger data falls out of the caches, which alone can double or treble a time.
FLAT_SLACK, LINEAR_SLACK = 3, 2


def figure(value: float) -> str:
    """To two or three significant digits."""
    if value < 0.005:
        return "<0.01"
    rounded = float(f"{value:.{3 if value >= 100 else 2}g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:.{1 if rounded >= 1 else 2}f}"


def row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def outgrows(workload: Workload, times: list[float]) -> bool:
    if workload.is_flat:
        return times[-1] > FLAT_SLACK * times[0]
    steps = pairwise(zip(workload.sizes, times, strict=False))
    return any(later / time > LINEAR_SLACK * larger / size for (size, time), (larger, later) in steps)


def header(columns: list[str]) -> str:
    return f"{row(['CPU µs', *columns])}\n|---|{'--:|' * len(columns)}"


def rows(workload: Workload, times: Times, columns: list[str], column_of: dict[str, str]) -> Iterator[str]:
    """Holobiont's row, and then the floors' and each peer's, with its time as a multiple of Holobiont's."""
    is_long = workload.is_whole

    def cell(name: str, is_ours: bool = False) -> str:
        medians = [median(rounds) * (1e3 if is_long else 1e6) for rounds in times.get(name, [])]
        return " / ".join(map(figure, medians)) + " ⚠" * bool(
            is_ours and medians and outgrows(workload, medians)
        )

    def multiples(peer: str, column: str) -> str:
        pairs = zip(times[peer], times[column], strict=True)
        ratios = (median(a / b for a, b in zip(theirs, ours, strict=False)) for theirs, ours in pairs)
        return f"**{' / '.join(f'{figure(ratio)}x' for ratio in ratios)}**"

    yield row([workload.title + ", in ms" * is_long, *(cell(column, True) for column in columns)])
    if floors := {column_of[name]: cell(name) for name in times if name in FLOORS}:
        yield row(["↳ *the same calls with no library*", *(floors.get(column, "") for column in columns)])
    for peer in workload.peers:
        if peer in times and peer not in FLOORS:
            own = column_of[peer]
            rivals = {own, "WASM"} if own == "Node" else {own, "Rust"}
            cells = (multiples(peer, column) if column in rivals & times.keys() else "" for column in columns)
            yield row([f"↳ *{peer}*: {cell(peer)}", *cells])
