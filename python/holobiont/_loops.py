"""Event loops for async callbacks. Imported on first use, since `asyncio` takes longer than all the rest."""

from __future__ import annotations

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from ._eager import Starter

if TYPE_CHECKING:
    from ._work import Work

T = TypeVar("T")

running_loop: Callable[[], asyncio.AbstractEventLoop | None] = asyncio._get_running_loop


class Launcher:
    """Starts work on one loop, each piece as a task of its own, with its own copy of the caller's context.

    A callback that need not wait replies at once. That may lead to more work, which queues here in place of
    nesting without bound.
    """

    __slots__ = ("_is_busy", "_start", "loop", "queue")

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self._start = Starter(loop).start
        self.queue: deque[Work] = deque()
        self._is_busy = False

    def is_current(self) -> bool:
        return running_loop() is self.loop

    def call(self, function: Callable[[], object]) -> bool:
        """Calls `function` on the loop, from any thread. Tells whether the loop is still open."""
        if running_loop() is self.loop:
            function()
            return True
        try:
            self.loop.call_soon_threadsafe(function)
        except RuntimeError:
            return False
        return True

    def launch(self) -> None:
        """Starts what is in the queue. It may run callbacks, so the caller must hold no lock."""
        if running_loop() is self.loop:
            self._start_all()
        elif not self.call(self._start_all):
            while self.queue:
                self.queue.popleft().run.cancel()

    def _start_all(self) -> None:
        if self._is_busy:
            return
        self._is_busy = True
        try:
            while self.queue:
                work = self.queue.popleft()
                work.task = task = self._start(work.aperform(), work.run.context.copy())
                # Another thread may have aborted it while it had no task to cancel.
                if work.is_aborted and task:
                    task.cancel()
        finally:
            self._is_busy = False


_local = threading.local()


def current() -> Launcher:
    """The launcher of the loop that is running."""
    loop = asyncio.get_running_loop()
    launcher: Launcher | None = getattr(_local, "launcher", None)
    if launcher is None or launcher.loop is not loop:
        launcher = _local.launcher = Launcher(loop)
    return launcher


_background: dict[tuple[int, int], Launcher] = {}


def background(caller: threading.Thread) -> Launcher:
    """The loop for the async callbacks of a blocking `run`.

    It lasts, since clients bind their connections to a loop. A callback on it that itself calls `run`
    blocks it, and so gets the next.
    """
    depth = caller.depth + 1 if isinstance(caller, _LoopThread) else 0
    key = (os.getpid(), depth)
    if key not in _background:
        launcher = Launcher(asyncio.new_event_loop())
        if _background.setdefault(key, launcher) is launcher:
            _LoopThread(launcher.loop, depth).start()
        else:
            launcher.loop.close()
    return _background[key]


def block_on(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine on the background loop, and waits for it."""
    future = asyncio.run_coroutine_threadsafe(coroutine, background(threading.current_thread()).loop)
    try:
        return future.result()
    finally:
        future.cancel()


class _LoopThread(threading.Thread):
    def __init__(self, loop: asyncio.AbstractEventLoop, depth: int) -> None:
        super().__init__(target=loop.run_forever, name="holobiont-loop", daemon=True)
        self.depth = depth
