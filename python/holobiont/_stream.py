"""An answer's text as it comes."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ._result import Result
from .errors import CLASSES, CapError, ModelError

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._run import AsyncRun, BlockingRun, Run

T = TypeVar("T")

BREAKS = (*CLASSES[ModelError], *CLASSES[CapError], "limit_exceeded", "cancelled")


class _Discard(str):
    def __repr__(self) -> str:
        return "DISCARD"


DISCARD: str = _Discard()
"""With `restart_stream=True`, the piece that says to drop all text so far. Test for it with `is`."""


class _Pieces(Generic[T]):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._is_over = False

    @property
    def result(self) -> Result[T]:
        """How the task ended, once the stream has been read to its end or closed."""
        if self._run.ending is None and self._is_over:
            # With a state file, the cancellation may still be on its way to the core.
            self._run.driver.settle()
        if self._run.ending is None:
            raise RuntimeError("the stream has no result until it has been read to its end or closed")
        return self._run.result()

    def close(self) -> None:
        """Cancels the task, unless it has ended. Dropping the stream does so too."""
        self._is_over = True
        if self._run.ending is None:
            self._run.cancel()

    def _finish(self) -> None:
        """A reader must not take text that broke off for the whole answer."""
        was_closed, self._is_over = self._is_over, True
        result: Result[Any] = self._run.result()
        if result.stopped and result.stopped.code in BREAKS and not was_closed:
            result.raise_if_stopped()

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self.close()


class Stream(_Pieces[T]):
    """An iterator over the pieces of an answer."""

    _run: BlockingRun

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if not self._is_over:
            if (piece := self._run.next()) is not None:
                return piece
            self._finish()
        raise StopIteration

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
        self._run.driver.settle()


class AsyncStream(_Pieces[T]):
    """An async iterator over the pieces of an answer."""

    _run: AsyncRun

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        if not self._is_over:
            if (piece := await self._run.next()) is not None:
                return piece
            self._finish()
        raise StopAsyncIteration

    async def aclose(self) -> None:
        """Cancels the task, unless it has ended, and waits for its result."""
        self.close()
        while self._run.ending is None:
            await self._run.next()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
