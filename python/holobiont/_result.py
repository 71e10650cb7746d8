"""How a task ended."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from . import _native
from ._failure import describe
from .errors import for_code

if TYPE_CHECKING:
    from .records import Outcome
else:

    class Outcome:
        """Type checkers see the generated record, whose module is imported only when a field needs it."""


T = TypeVar("T")

# Read straight from the core. Any other field converts the whole outcome, once.
QUICK_FIELDS = frozenset(["id", "answer", "species", "quality", "calls", "cost"])


@lru_cache(maxsize=256)
def _adapter(output: Any) -> tuple[Any, Mapping[str, Any]]:
    import pydantic

    adapter = pydantic.TypeAdapter(output)
    return adapter, adapter.json_schema()


def output_schema(output: Any) -> Mapping[str, Any]:
    return output if isinstance(output, Mapping) else _adapter(output)[1]


def misfit(output: Any, answer: str) -> Exception | None:
    """Why a type rejects an answer. Its validators can ask for more than the schema that the core checks."""
    if output is None or isinstance(output, Mapping):
        return None
    try:
        _adapter(output)[0].validate_json(answer)
    except Exception as rejection:
        return rejection
    return None


def stop_as_misfit(outcome: _native.Outcome, rejection: Exception) -> _native.Outcome:
    message = f"the answer does not fit `output`: {describe(rejection)}"
    fields = json.loads(outcome.json()) | {"stopped": {"code": "schema_mismatch", "message": message}}
    return _native.Outcome(json.dumps(fields))


class Result(Outcome, Generic[T]):
    """A task's answer, what it cost and why it ran as it did: the fields of `holobiont.records.Outcome`."""

    exceptions: Sequence[BaseException]
    """What its callbacks raised, also where a retry or another model made up for it."""

    def __init__(self, outcome: _native.Outcome, output: Any, exceptions: Sequence[BaseException]) -> None:
        self._outcome = outcome
        self._output = output
        self.exceptions = exceptions

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name in QUICK_FIELDS:
                return getattr(self._outcome, name)
            if not name.startswith("_") and hasattr(self._record, name):
                return getattr(self._record, name)
            raise AttributeError(f"a Result has no attribute {name!r}", name=name, obj=self)

    @cached_property
    def _record(self) -> Outcome:
        from ._display import record

        return cast(Outcome, record("Outcome", self.to_dict()))

    @cached_property
    def output(self) -> T:
        """The answer, parsed as the task's `output`. Raises the reason if there is none that fits."""
        fault, answer = self._outcome.fault, self.answer
        if answer is None or (fault and fault[0] in ("schema_mismatch", "reply_truncated", "refused")):
            self.raise_if_stopped()
        assert answer is not None, "a task with no answer was stopped"
        if self._output is None:
            return cast(T, answer)
        parse = json.loads if isinstance(self._output, Mapping) else _adapter(self._output)[0].validate_json
        try:
            return cast(T, parse(answer))
        except ValueError as cause:
            self.raise_if_stopped()
            error = for_code("schema_mismatch", f"the answer does not fit `output`: {cause}")
            error.result = self
            raise error from cause

    def raise_if_stopped(self) -> None:
        """Raises the reason in `stopped`, if there is one."""
        if fault := self._outcome.fault:
            error = for_code(fault[0], fault[1])
            error.result = self
            raise error from (self.exceptions[-1] if self.exceptions else None)

    def to_dict(self) -> dict[str, Any]:
        """Its fields as plain data, for JSON or a row of a data frame."""
        return cast("dict[str, Any]", json.loads(self._outcome.json()))

    def __reduce__(self) -> tuple[Any, ...]:
        # An SDK's exceptions seldom survive pickling.
        return Result, (self._outcome, self._output, ())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._outcome.json() == other._outcome.json()

    def __hash__(self) -> int:
        return hash(self.id)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *vars(self._record)]

    def __repr__(self) -> str:
        stopped = f", stopped={fault[0]!r}" if (fault := self._outcome.fault) else ""
        shown = ("answer", "species", "quality", "calls", "cost")
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)}{stopped})"

    def _repr_html_(self) -> str:
        from ._display import outcome_html

        return outcome_html(self._record)
