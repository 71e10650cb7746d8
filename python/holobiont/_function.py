"""Host functions, which cards and workflows name."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ._failure import describe
from ._json import encode
from ._model import is_async
from .errors import InputError

if TYPE_CHECKING:
    from .records import FunctionCall

Function: TypeAlias = Callable[["FunctionCall"], Any]
Functions: TypeAlias = Mapping[str, Function] | Iterable[Function]


def by_name(functions: Functions) -> dict[str, Function]:
    """A function in a list goes by its own name."""
    if isinstance(functions, Mapping):
        named = dict(functions)
    else:
        named = {getattr(function, "__name__", "<lambda>"): function for function in functions}
    if "<lambda>" in named:
        raise TypeError("one of `functions` has no name: give them as a dict of names to functions")
    for name, function in named.items():
        is_async(function, f"the function {name!r}")
    return named


def invoke(functions: Mapping[str, Function], call: Mapping[str, Any]) -> Any:
    from ._display import record

    if call["name"] not in functions:
        raise LookupError(f"`functions` has none named {call['name']!r}")
    return functions[call["name"]](record("FunctionCall", call))


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON if it has a form there."""
    if isinstance(value, str):
        return value
    try:
        return encode(value)
    except InputError:
        return str(value)


def result_of(functions: Mapping[str, Function], call: Mapping[str, Any]) -> dict[str, Any]:
    """Runs a function to its end, for one of a card's tests."""
    try:
        value = invoke(functions, call)
        if isinstance(value, Awaitable):
            value = _wait_for(value)
    except Exception as error:
        return {"call": call, "text": describe(error), "failed": True}
    return {"call": call, "text": "" if value is None else as_text(value)}


def _wait_for(awaitable: Awaitable[Any]) -> Any:
    """On a thread of its own, since the caller's may be running a loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> Any:
        return await awaitable

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, wait()).result()
