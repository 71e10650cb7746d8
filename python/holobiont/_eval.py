"""What routing would save on your own tasks."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._colony import Colony, Models
from ._json import command, rows
from ._learner import Path
from .errors import HolobiontError, for_code

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import inputs
    from ._display import Evaluation
    from ._result import Result
    from ._run import Checker

# A file, a data frame, or rows as dicts.
Table: TypeAlias = Path | Iterable[Any]

OUT = "results/outcomes"
# After one of these, the next trial would fare no better.
LASTING = ("unauthorized", "quota_exhausted", "budget_exhausted", "internal")
# A swarm that fails this many tasks before it has one score is set up wrongly.
PATIENCE = 8


def compare(
    data: Table,
    models: Models | None = None,
    *,
    swarms: Sequence[str] | None = None,
    species: Sequence[inputs.Species] = (),
    check: Checker | None = None,
    judges: Sequence[str] = (),
    budget: inputs.Budget | None = None,
    out: Path = OUT,
    concurrency: int = 8,
    **settings: Unpack[inputs.CompareSettings],
) -> Evaluation:
    """Sets routing beside each fixed model. Print the result, or read its `recommendation`.

    Args:
        data: With `models`, tasks, whose outcomes are recorded first: see `record`, which also describes the
            next seven arguments. Without, outcomes that were recorded earlier, and no model is called.
        settings: Such as `baseline`, the model that you use today, or `tolerance`.
    """
    from ._display import evaluation

    def compared(outcomes: object) -> Any:
        return command(_native.command, "compare", {"outcomes": outcomes, "settings": settings})

    if models is not None:
        own: Any = {"species": list(species), "budget": budget}
        colony, plan = _plan(data, models, swarms, check, judges, own)
        # Whatever the real comparison would refuse is refused before anything is paid for.
        one = dict.fromkeys(("quality", "cost", "input_tokens", "output_tokens"), 1)
        compared([{"id": id, "outcomes": {swarm: one for swarm, _ in plan["trials"]}} for id in "ab"])
        data = _record(colony, plan, out, concurrency)
    return evaluation(compared(_file(data) or rows(data)))


def record(
    tasks: Table,
    models: Models,
    *,
    swarms: Sequence[str] | None = None,
    check: Checker | None = None,
    judges: Sequence[str] = (),
    out: Path = OUT,
    concurrency: int = 8,
    **settings: Unpack[inputs.ColonySettings],
) -> list[dict[str, Any]]:
    """Runs each swarm on every task, and gives the rows that it also writes to `outcomes.jsonl`.

    It first tells the most that this may cost, on standard error.
    Every reply is saved as it comes, so running it again calls no model but for what is new or failed.

    Args:
        tasks: A task file, or strings, or dicts with `text` and optionally `id`, `type` and `expected`.
        swarms: Models (`small`), species on each model (`vote`), swarms (`sso:small`) or `all`. Left out,
            each model alone and their cascade.
        check: Scores an answer, as in a `Colony`. A task needs this, an `expected` answer or judges.
        judges: The models that score the other answers. Their calls are no part of a swarm's cost.
        out: The folder for the outcomes and the saved calls, which hold the tasks' text.
        concurrency: The most tasks at once.
        settings: A colony's, such as your own `species`, or `budget`, which saved calls count against too.
    """
    return _record(*_plan(tasks, models, swarms, check, judges, dict(settings)), out, concurrency)


def _file(table: Table) -> str | None:
    return os.path.expanduser(table) if isinstance(table, str | os.PathLike) else None


def _plan(
    tasks: Table,
    models: Models,
    swarms: Sequence[str] | None,
    check: Checker | None,
    judges: Sequence[str],
    settings: dict[str, Any],
) -> tuple[Colony, dict[str, Any]]:
    """The colony that runs the trials, and the facade's plan of them."""
    given = Colony(models, judges={"models": list(judges), "audit": False}, **settings)
    asked = {
        "config": given._do("config"),
        "swarms": [swarms] if isinstance(swarms, str) else swarms or (),
        "tasks": _file(tasks) or [{"text": row} if isinstance(row, str) else row for row in rows(tasks)],
        "check": check is not None,
    }
    plan = command(_native.command, "plan_trials", asked)
    fair: Any = plan["config"] | {"models": models}
    return Colony(check=check, functions=given.functions, **fair), plan


def _record(colony: Colony, plan: Mapping[str, Any], out: Path, concurrency: int) -> list[dict[str, Any]]:
    import pathlib
    from concurrent.futures import ThreadPoolExecutor

    from ._saved_calls import SavedCall, SavedCalls

    folder = pathlib.Path(out).expanduser()
    outcomes, replies = folder / "outcomes.jsonl", folder / "saved-replies.jsonl"
    if outcomes.exists() and not replies.exists():
        raise FileExistsError(
            f"{outcomes} was not recorded here, and would be overwritten; give another `out`"
        )
    _announce(plan)
    folder.mkdir(parents=True, exist_ok=True)
    saved = SavedCalls(replies, colony._models)
    colony._driver.kinds = (partial(SavedCall, saved), *colony._driver.kinds[1:])
    table: list[dict[str, Any]] = plan["rows"]
    keys = _keys({row: task for _, trials in plan["trials"] for row, task in trials})
    # The colony comes last so that it is left first: on an exception, it cancels what the threads wait for.
    with saved.file, ThreadPoolExecutor(concurrency) as pool, colony:
        try:
            for swarm, trials in plan["trials"]:
                ended = pool.map(partial(_trial, colony), [task | {"key": keys[row]} for row, task in trials])
                has_score = False
                for count, ((row, _), (finding, error)) in enumerate(zip(trials, ended, strict=True), 1):
                    table[row]["outcomes"][swarm] = finding
                    has_score |= finding["quality"] is not None
                    is_hopeless = not has_score and count >= min(PATIENCE, len(trials))
                    if fault := saved.fault or (error and (is_hopeless or error.code in LASTING) and error):
                        raise fault
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    lines = "".join(json.dumps(row) + "\n" for row in table)
    (folder / "outcomes.part").write_text(lines, encoding="utf-8")
    (folder / "outcomes.part").replace(outcomes)
    return table


def _announce(plan: Mapping[str, Any]) -> None:
    most = plan["ceiling"]
    is_priced = all(model["input_price"] is not None for model in plan["config"]["models"])
    money = f" That may cost up to ${max(most['cost'], 0.01):,.2f}." if is_priced and most["cost"] else ""
    print(
        f"At most {most['calls']:,} calls and {most['tokens']:,} tokens, "
        f"if none is saved and every reply is as long as it may be.{money}",
        file=sys.stderr,
    )


def _keys(tasks: Mapping[int, Mapping[str, Any]]) -> dict[int, str]:
    """By row, a key that gives a task's calls the same seeds in every run."""
    from ._saved_calls import digest

    repeats: Counter[str] = Counter()
    keys = {}
    for row, task in sorted(tasks.items()):
        asked = digest([task["text"], task["system"], task["messages"]])
        repeats[asked] += 1
        keys[row] = f"{asked}.{repeats[asked]}"
    return keys


def _trial(colony: Colony, task: Mapping[str, Any]) -> tuple[dict[str, Any], HolobiontError | None]:
    """What came of one swarm on one task, and why it has no score, if something went wrong."""
    options: Any = {name: value for name, value in task.items() if value or isinstance(value, float)}
    options |= {"remember": task["remember"], "knowledge": task["knowledge"]}
    failure = None
    try:
        result: Result[Any] = colony.run(options.pop("text", ""), **options)
        if result.quality is None:
            result.raise_if_stopped()
    except HolobiontError as error:
        if error.result is None:
            raise
        result, failure = error.result, error
    colony.release(task["key"])
    finding = command(_native.command, "finding", result.to_dict())
    if not failure and finding["quality"] is None and (stopped := finding.get("stopped")):
        failure = for_code(stopped["code"], stopped["message"])
    return finding, failure
