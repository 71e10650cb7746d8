"""What the colony did, event by event."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from ._failure import without_keys

if TYPE_CHECKING:
    from typing_extensions import Self

Listener: TypeAlias = Callable[[dict[str, Any]], object]


class Trace(list[dict[str, Any]]):
    """A list that fills with a colony's events until it is stopped. `pandas.DataFrame(trace)` loads it.

    Each has `seq`, `ts`, `task` and `kind`, and the fields of its kind. None holds any user's text.
    """

    def __init__(self, listen: Callable[[Listener], Callable[[], None]]) -> None:
        self.stop = listen(self.append)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)

    def _repr_html_(self) -> str:
        from ._display import trace_html

        return trace_html(self)


def notify(listeners: Iterable[Listener], event: dict[str, Any]) -> None:
    payload = event.pop("payload")
    for listener in listeners:
        try:
            listener(event | payload | event)
        except Exception as error:
            warn("A listener failed", error)


def warn(message: str, error: BaseException, keys: Iterable[str] = ()) -> None:
    import logging
    import traceback

    # As text, since `exc_info` would show a key that the exception quotes.
    trace = without_keys("".join(traceback.format_exception(error)), keys).rstrip()
    logging.getLogger("holobiont").warning("%s\n%s", message, trace)
