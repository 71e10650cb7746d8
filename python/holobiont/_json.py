"""Python's values as the facade's JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .errors import for_code

if TYPE_CHECKING:
    from .records import Code


def as_fields(value: Any) -> Any:
    """A pydantic model or a dataclass as a dict, and anything else as it is."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return value


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if (fields := as_fields(value)) is not value:
        return fields
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    if hasattr(value, "__float__"):
        return float(value)
    raise TypeError(f"a value of type {type(value).__name__} has no form in JSON")


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode


def encode(value: object, code: Code = "invalid_value", path: str = "") -> str:
    """Takes arrays, dataclasses, pydantic models and any mapping or iterable too."""
    try:
        return _encode(value)
    except (TypeError, ValueError, RecursionError) as cause:
        path = next(_faults(value, path, 0), path)
        raise for_code(code, f"`{path.lstrip('.')}`: {cause}" if path else str(cause)) from None


def _faults(value: object, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, dict) and depth < 16:
        for key, item in value.items():
            yield from _faults(item, f"{path}.{key}", depth + 1)
    elif isinstance(value, list | tuple) and depth < 16:
        for index, item in enumerate(value):
            yield from _faults(item, f"{path}[{index}]", depth + 1)
    elif not math.isfinite(value) if isinstance(value, float) else not isinstance(value, str | int | None):
        yield path


def command(handle: Callable[[str], str], name: str, *argument: object) -> Any:
    """Runs one of the facade's commands, with one argument or none."""
    return json.loads(handle(encode({name: argument[0]} if argument else name)))


def rows(table: Any) -> list[Any]:
    """A data frame's rows as dicts without their empty cells, or any other iterable as a list."""
    if not hasattr(table, "columns"):
        return list(table)
    return [{name: cell for name, cell in row.items() if cell == cell} for row in table.to_dict("records")]
