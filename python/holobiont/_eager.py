"""Starts a coroutine as a task at once, so that one which need not wait costs no turn of the loop.

Python 3.12 has this built in. Before it, the first step is run here in the name of a stand-by task, which
takes the coroutine over if it has to wait. That uses parts of asyncio that are private, but that will not
change any more in those releases.
"""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Coroutine, Generator
from contextvars import Context
from typing import Any, cast
from weakref import getweakrefcount

Steps = Coroutine[Any, Any, None]

if sys.version_info < (3, 12):
    CURRENT: dict[object, object] = vars(asyncio.tasks)["_current_tasks"]


class Starter:
    """Belongs to one loop, and must not be entered again from a coroutine that it is starting."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._standby: _Standby | None = None

    if sys.version_info >= (3, 12):

        def start(self, coroutine: Steps, context: Context) -> asyncio.Task[None] | None:
            return asyncio.Task(coroutine, loop=self._loop, context=context, eager_start=True)

    else:

        def start(self, coroutine: Steps, context: Context) -> asyncio.Task[None] | None:
            loop, standby, self._standby = self._loop, self._standby, None
            if standby is None or standby.has_begun or standby.task._must_cancel:
                standby = _Standby(loop)
            task: asyncio.Task[None] = standby.task
            outer, CURRENT[loop] = CURRENT.get(loop), task
            holders = sys.getrefcount(task) + getweakrefcount(task)
            try:
                standby.adopt(coroutine, context, context.run(coroutine.send, None))
                return task
            except StopIteration:
                # A task that the coroutine has kept hold of must never stand for another.
                if holders == sys.getrefcount(task) + getweakrefcount(task):
                    self._standby = standby
                return None
            finally:
                if outer is None:
                    del CURRENT[loop]
                else:
                    CURRENT[loop] = outer


class _Standby(Steps):
    """What a stand-by task runs: the rest of the coroutine that it adopted before its first turn, if any."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.has_begun = False
        self._coroutine: Steps | None = None
        self.task: Any = asyncio.Task(self, loop=loop)
        cast(Any, self.task)._log_destroy_pending = False

    def adopt(self, coroutine: Steps, context: Context, awaited: Any) -> None:
        self._coroutine, self._context, self._awaited = coroutine, context, awaited
        # A task clears this mark when it is handed a future, and others may await the same one meanwhile.
        if asyncio.isfuture(awaited):
            awaited._asyncio_future_blocking = False

    def _begin(self) -> Any:
        """Hands the task what the first step is waiting for."""
        self.has_begun, self.task = True, None
        if self._coroutine is None:
            raise StopIteration
        awaited, self._awaited = self._awaited, None
        if asyncio.isfuture(awaited):
            awaited._asyncio_future_blocking = True
        return awaited

    def send(self, value: Any) -> Any:
        if self._coroutine is None or not self.has_begun:
            return self._begin()
        return self._context.run(self._coroutine.send, value)

    def throw(self, error: Any, *_: Any) -> Any:
        if not self.has_begun:
            # Cancelled before its first turn: as ever, that goes to the future which it waits for.
            awaited = self._begin()
            if asyncio.isfuture(awaited):
                if awaited.cancel(*getattr(error, "args", ())):
                    return awaited
                awaited._asyncio_future_blocking = False
        assert self._coroutine, "a stand-by with nothing to run ends at its first turn"
        return self._context.run(self._coroutine.throw, error)

    def close(self) -> None:
        if self._coroutine:
            self._coroutine.close()

    def __await__(self) -> Generator[Any, Any, None]:
        raise TypeError("only its own task runs it")

    # Debuggers and anyio read these.
    cr_code: Any = property(lambda self: self._coroutine.cr_code)
    cr_frame: Any = property(lambda self: self._coroutine.cr_frame)
    cr_await: Any = property(lambda self: self._coroutine.cr_await)
    cr_running: Any = property(lambda self: self._coroutine.cr_running)
    cr_suspended: Any = property(lambda self: self._coroutine.cr_suspended)
