"""What routing would save on your own tasks."""

from __future__ import annotations

import json
import os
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
# With these off, a swarm's last task is run as its first was, by its own models.
UNFAIR = ("learning", "intuition", "traits", "mutation", "failover", "engrams", "commensalism")
# After one of these, the next trial would fare no better.
LASTING = ("unauthorized", "quota_exhausted", "budget_exhausted", "internal")
# A swarm that fails this many tasks before it has one score is set up wrongly.
PATIENCE = 8
# These are a swarm's own doing, and leave an answer to score. Any other stop leaves the trial unscored.
FLAWS = ("task_cap_reached", "reply_truncated", "schema_mismatch", "refused")
COUNTED = ("cost", "input_tokens", "output_tokens")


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
        with Colony(models, species=list(species)) as colony:
            made_up = {arm["name"]: dict.fromkeys(("quality", *COUNTED), 1) for arm in _arms(colony, swarms)}
        # Whatever the real comparison would refuse is refused before anything is paid for.
        compared([{"id": id, "outcomes": made_up} for id in "ab"])
        caps: inputs.Budget = {} if budget is None else budget
        data = record(
            data,
            models,
            swarms=swarms,
            species=list(species),
            check=check,
            judges=judges,
            out=out,
            concurrency=concurrency,
            budget=caps,
        )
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
    import pathlib
    from concurrent.futures import ThreadPoolExecutor

    from ._saved_calls import SavedCall, SavedCalls

    fair: Any = settings | {"mechanisms": dict.fromkeys(UNFAIR, False) | {**settings.get("mechanisms", {})}}
    colony = Colony(models, check=check, judges={"models": list(judges), "audit": False}, **fair)
    arms, listed = _arms(colony, swarms), _tasks(colony, tasks, bool(check or judges))
    folder = pathlib.Path(out).expanduser()
    outcomes, replies = folder / "outcomes.jsonl", folder / "saved-replies.jsonl"
    if outcomes.exists() and not replies.exists():
        raise FileExistsError(
            f"{outcomes} was not recorded here, and would be overwritten; give another `out`"
        )
    folder.mkdir(parents=True, exist_ok=True)
    saved = SavedCalls(replies, colony._models)
    colony._driver.kinds = (partial(SavedCall, saved), *colony._driver.kinds[1:])
    table: list[dict[str, Any]] = [_row(id, task) for id, task in listed]
    # The colony comes last so that it is left first: on an exception, it cancels what the threads wait for.
    with saved.file, ThreadPoolExecutor(concurrency) as pool, colony:
        try:
            for arm in arms:
                allowed = [
                    (row, task) for row, (_, task) in zip(table, listed, strict=True) if _may(task, arm)
                ]
                trials = pool.map(partial(_trial, colony, arm), [task for _, task in allowed])
                has_score = False
                for count, ((row, _), (outcome, error)) in enumerate(zip(allowed, trials, strict=True), 1):
                    row["outcomes"][arm["name"]] = outcome
                    has_score |= outcome["quality"] is not None
                    is_hopeless = not has_score and count >= min(PATIENCE, len(allowed))
                    if fault := saved.fault or (error and (is_hopeless or error.code in LASTING) and error):
                        raise fault
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    lines = "".join(json.dumps(row) + "\n" for row in table)
    (folder / "outcomes.part").write_text(lines, encoding="utf-8")
    (folder / "outcomes.part").replace(outcomes)
    return table


def _row(id: str, task: Mapping[str, Any]) -> dict[str, Any]:
    """With all that a router is told of the task."""
    turns = [turn["content"] for turn in task["messages"] or () if turn["role"] == "user"]
    row = {"id": id, "type": task["type"], "text": task["text"] or "".join(turns[-1:]), "outcomes": {}}
    return row | {"embedding": task["embedding"]} if task["embedding"] else row


def _file(table: Table) -> str | None:
    return os.path.expanduser(table) if isinstance(table, str | os.PathLike) else None


def _arms(colony: Colony, wanted: Sequence[str] | None) -> list[dict[str, Any]]:
    arms: list[dict[str, Any]] = colony._do("swarms")
    if wanted is None:
        wanted = (
            ["solo", "cascade"] if sum(arm["species"] == "solo" for arm in arms) > 1 else ["solo", "vote"]
        )
    names = [wanted] if isinstance(wanted, str) else list(wanted)
    known = {"all", *(arm[key] for arm in arms for key in ("species", "name"))}
    for name in set(names) - known:
        raise for_code(
            "unknown_name", f"`swarms`: there is no {name!r}; there are: {', '.join(sorted(known))}"
        )
    return [arm for arm in arms if {"all", arm["name"], arm["species"]} & set(names)]


def _tasks(colony: Colony, table: Table, can_score: bool) -> list[tuple[str, dict[str, Any]]]:
    """Each task after its id, with a key that gives its calls the same seeds in every run."""
    from ._saved_calls import digest

    given = command(_native.command, "read_tasks", _file(table) or list(map(_as_row, rows(table))))
    repeats: Counter[str] = Counter()
    for id, task in given:
        if not can_score and task["expected"] is None:
            raise for_code(
                "invalid_task", f"task {id}: nothing can score it; give `expected`, `check` or `judges`"
            )
        asked = digest([task["text"], task["system"], task["messages"]])
        repeats[asked] += 1
        task.update(key=f"{asked}.{repeats[asked]}", species=None, conversation=None)
        colony._do("validate", task)
    return list(given)


def _as_row(task: object) -> object:
    return {"text": task} if isinstance(task, str) else task


def _may(task: Mapping[str, Any], arm: Mapping[str, Any]) -> bool:
    return task["allow"] is None or set(arm["models"]) <= set(task["allow"])


def _trial(
    colony: Colony, arm: Mapping[str, Any], task: Mapping[str, Any]
) -> tuple[dict[str, Any], HolobiontError | None]:
    """One swarm's outcome on one task, and why it has no score, if something went wrong."""
    options: Any = {name: value for name, value in task.items() if value or isinstance(value, float)}
    options["species"] = f"solo:{arm['name']}" if arm["species"] == "solo" else arm["name"]
    options |= {"remember": False, "knowledge": task["knowledge"]}
    result: Result[Any] | None = None
    failure = None
    try:
        result = colony.run(options.pop("text", ""), **options)
        if result.quality is None:
            result.raise_if_stopped()
    except HolobiontError as error:
        if error.result is None:
            raise
        result, failure = error.result, error
    colony.release(task["key"])
    fields = result.to_dict()
    faults = [
        fault for fault in (fields.get("lost"), fields["stopped"]) if fault and fault["code"] not in FLAWS
    ]
    if faults and not failure:
        failure = for_code(faults[0]["code"], faults[0]["message"])
    calls = [call for call in fields["call_log"] if call["role"] != "judge" and not call["failure"]]
    outcome = {"quality": None if faults else result.quality, "answer": result.answer, "calls": len(calls)}
    return outcome | {name: sum(call[name] for call in calls) for name in COUNTED}, failure
