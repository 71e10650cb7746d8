"""The generated records, built from JSON and made readable in a terminal or a notebook."""

from __future__ import annotations

import dataclasses
import types
import typing
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from html import escape
from typing import Any

from . import _native, records
from ._json import command

SHOWN_ROWS = 50


class Why(records.Why):
    def __str__(self) -> str:
        return str(command(_native.command, "explain", self))

    def _repr_html_(self) -> str:
        return (
            f"<p>{escape(str(self))}</p>{_table_of(self.candidates, 'arm quality uncertainty cost trials')}"
        )


class ErrorInfo(records.ErrorInfo):
    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class Report(records.Report):
    _text: str

    def __str__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        summary = escape(self._text.partition("\n\n")[0])
        return f"<pre>{summary}</pre>{_table_of(self.types, 'type tasks quality cost arms champion')}"


class Evaluation(records.Evaluation):
    def __str__(self) -> str:
        return str(command(_native.command, "evaluation_text", self))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        table, _, advice = str(self).rpartition("\n\n")
        return f"<pre>{escape(table)}</pre><p><b>{escape(advice)}</b></p>"

    def to_pandas(self) -> Any:
        """A row for each contender. An interval is three columns: `gain`, `gain_low` and `gain_high`."""
        import pandas

        frame = pandas.json_normalize([dataclasses.asdict(row) for row in self.contenders], sep="_")
        return frame.rename(columns=lambda name: name.removesuffix("_estimate")).set_index("name")


def evaluation(data: Mapping[str, Any]) -> Evaluation:
    return Evaluation(**vars(record("Evaluation", data)))


class Matrix(dict[str, dict[str, float]]):
    """The trails of one scale: row, then column, then strength."""

    def to_pandas(self) -> Any:
        """A data frame with the same rows and columns."""
        import pandas

        return pandas.DataFrame.from_dict(self, orient="index")

    def _repr_html_(self) -> str:
        columns = sorted({column for row in self.values() for column in row})
        lines = []
        for name, row in list(self.items())[:SHOWN_ROWS]:
            top = max(row.values(), default=0) or 1
            heat = "<td style='background: rgba(230, 140, 20, {:.2f})'>{}</td>"
            cells = (
                heat.format(0.7 * row.get(column, 0) / top, _cell(row.get(column))) for column in columns
            )
            lines.append(f"<th>{escape(name)}</th>{''.join(cells)}")
        return _frame(["", *columns], lines, len(self))


@dataclasses.dataclass(frozen=True)
class Trails:
    """The three τ matrices."""

    meta: Matrix
    """Task type → species."""
    app: Matrix
    """Neighbourhood of tasks → swarm."""
    agent: Matrix
    """Role in a species → model."""

    def _repr_html_(self) -> str:
        return "".join(f"<h4>{name}</h4>{matrix._repr_html_()}" for name, matrix in vars(self).items())


def trails(data: Mapping[str, Any]) -> Trails:
    return Trails(**{scale: Matrix(rows) for scale, rows in data.items()})


def report(data: Mapping[str, Any], text: str) -> records.Report:
    built: Report = record("Report", data)
    built._text = text
    return built


READABLE: dict[Any, Any] = {records.Why: Why, records.ErrorInfo: ErrorInfo, records.Report: Report}

_fields = cache(typing.get_type_hints)


def record(name: str, data: Any) -> Any:
    """The record of this name in `holobiont.records`, or a list of them."""
    cls = getattr(records, name)
    return [_build(cls, item) for item in data] if isinstance(data, list) else _build(cls, data)


def _build(hint: Any, data: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if data is None and (origin or hint) in (list, dict, bool, int, float, str):
        return (origin or hint)()
    if not isinstance(data, dict | list):
        return data
    if origin in (typing.Union, types.UnionType):
        return _build(arguments[0], data)
    if origin is list:
        return [_build(arguments[0], item) for item in data]
    if origin is dict and isinstance(data, dict):
        return {name: _build(arguments[1], item) for name, item in data.items()}
    if isinstance(data, dict) and hasattr(hint, "__dataclass_fields__"):
        fields = {name: _build(field, data.get(name)) for name, field in _fields(hint).items()}
        return READABLE.get(hint, hint)(**fields)
    return data


def outcome_html(outcome: records.Outcome) -> str:
    stopped = f"<p><b>Stopped</b> by {escape(str(outcome.stopped))}</p>" if outcome.stopped else ""
    return (
        f"<pre style='white-space: pre-wrap'>{escape(outcome.answer or '')}</pre>{stopped}"
        + _table_of([outcome], "type swarm quality calls input_tokens output_tokens cost latency_ms")
        + f"<details><summary>{escape(str(outcome.why))}</summary>"
        + _table_of(outcome.call_log, "role model input_tokens output_tokens cost latency_ms failure")
        + "</details>"
    )


def trace_html(events: Sequence[Mapping[str, Any]]) -> str:
    columns = ["seq", "task", "kind"]

    def line(event: Mapping[str, Any]) -> str:
        rest = {name: value for name, value in event.items() if name not in (*columns, "ts")}
        return _cells([*(event[name] for name in columns), rest])

    return _frame([*columns, ""], map(line, events[:SHOWN_ROWS]), len(events))


def _table_of(rows: Sequence[object], fields: str) -> str:
    lines = (_cells(getattr(row, field) for field in fields.split()) for row in rows[:SHOWN_ROWS])
    return _frame(fields.replace("_", "\N{NO-BREAK SPACE}").split(" "), lines, len(rows))


def _frame(columns: Iterable[str], lines: Iterable[str], total: int) -> str:
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    more = f"<p>and {total - SHOWN_ROWS} more</p>" if total > SHOWN_ROWS else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _cells(values: Iterable[object]) -> str:
    return "".join(f"<td>{_cell(value)}</td>" for value in values)


def _cell(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{escape(name)}: {_cell(item)}" for name, item in value.items())
    return "" if value is None else f"{value:.4g}" if isinstance(value, float) else escape(str(value))
