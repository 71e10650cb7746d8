"""Carries inputs to the core and acts on its outputs, for any number of threads and event loops.

Whichever thread has an input takes the lock, gives it to the core and drains the outputs. Callbacks run
outside the lock. One more thread, the keeper, lives while there are tasks: it sends the ticks and, with
a state file, takes over all inputs, so that no event loop waits for the disk and one write saves many.
"""

from __future__ import annotations

import atexit
import os
import re
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native, _threads
from ._stream import DISCARD
from ._trace import notify
from ._work import Call, Check, FunctionUse, ToolUse, Work
from .errors import HolobiontError, for_code

if TYPE_CHECKING:
    from ._function import Function
    from ._loops import Launcher
    from ._model import Model
    from ._run import Run
    from ._trace import Listener

T = TypeVar("T")

CALL, CHECK, TOOL, FUNCTION, DONE, ANSWERED, CHUNK, DISCARDED, ABORT, EVENT = range(10)
WORK = (Call, Check, ToolUse, FunctionUse)

# The keeper's longest sleep, after which it notices that the colony is idle or that the clock was set.
NAP_SECONDS = 0.25
# The core asks for a tick every few seconds, so an alarm beyond this means that the clock was set back.
FARTHEST_SECONDS = 10
# With more inputs than this waiting for the disk, their senders wait too.
BACKLOG = 4096


def is_url(state: str | os.PathLike[str]) -> bool:
    """Whether a `state` names a fleet, and not a file."""
    return re.match(r"\s*[A-Za-z0-9+]{2,}:/", os.fsdecode(state)) is not None


def _wait(receipt: _native.Receipt | None) -> None:
    """Waits for a fleet's store, unless that would hold up an event loop."""
    asyncio = sys.modules.get("asyncio")
    if receipt and not (asyncio and asyncio._get_running_loop()):
        receipt.wait()


class Driver:
    def __init__(self, config: str, saved: bytes | None, state: str | os.PathLike[str] | None) -> None:
        _leave_parent()
        self.native = _native.Colony(config, saved, state)
        self.is_in_fleet = state is not None and is_url(state)
        self.is_stored = state is not None and not self.is_in_fleet
        self.models: dict[str, Model] = {}
        self.functions: dict[str, Function] = {}
        self.kinds: tuple[Callable[[Run, int, Any], Work], ...] = WORK
        self.warned_of: dict[str, Model] = {}
        self.listeners: tuple[Listener, ...] = ()
        self.lock = threading.RLock()
        self._reset()
        _drivers.add(weakref.ref(self, _drivers.discard))
        if self.is_in_fleet:
            weakref.finalize(self, _leave_fleet, self.native).atexit = False  # type: ignore[misc]
            _wait(self.native.receipt("ready"))

    def _reset(self) -> None:
        self.runs: dict[str, Run] = {}
        self.works: dict[int, Work] = {}
        self._inbox: deque[tuple[Callable[[Any], object], Any]] = deque()
        self._alarm = inf
        self._bell: SimpleQueue[None] = SimpleQueue()
        self._on_duty = threading.Lock()
        self.process = os.getpid()
        # A worker of `multiprocessing` ends without running what `atexit` has.
        if self.is_in_fleet and (util := sys.modules.get("multiprocessing.util")):
            util.Finalize(None, _settle_all, exitpriority=0)

    def claim(self) -> None:
        """In a forked child, makes the copy its own."""
        if self.process != os.getpid():
            _leave_parent()
            with self.lock:
                if self.process != os.getpid():
                    self.native.fork()
                    if self.listeners:
                        self.native.command('{"listen": true}')
                    self._reset()

    def tell(self, give: Callable[[T], object], argument: T) -> None:
        """Has `give` hand the core an input, under the lock: now or, with a state file, soon."""
        if self.is_stored:
            self._inbox.append((give, argument))
            self._ring()
            if len(self._inbox) > BACKLOG:
                with suppress(HolobiontError):
                    self.settle()
            return
        with self.lock:
            try:
                give(argument)
            except HolobiontError as error:
                return self._collapse(error)
            launchers = self._drain()
        for launcher in launchers:
            launcher.launch()

    def ask(self, function: Callable[..., T], *arguments: Any) -> T:
        """Calls into the core now, after all inputs so far."""
        self.claim()
        launchers: list[Launcher] = []
        try:
            with self.lock:
                try:
                    for _ in range(len(self._inbox)):
                        # A listener or a finalizer may have come through here meanwhile.
                        if self._inbox:
                            give, given = self._inbox.popleft()
                            give(given)
                    return function(*arguments)
                finally:
                    launchers = self._drain()
        finally:
            for launcher in launchers:
                launcher.launch()

    def change(self, function: Callable[..., T], *arguments: Any) -> T:
        """`ask`, on a fleet's state once that has come, and returning once its store has what was changed."""
        if not self.is_in_fleet:
            return self.ask(function, *arguments)
        _wait(self.ask(self.native.receipt, "ready"))
        value, receipt = self.ask(lambda: (function(*arguments), self.native.receipt("changed")))
        _wait(receipt)
        return value

    def command(self, command: str) -> str:
        return self.change(self.native.command, command)

    def close(self) -> None:
        """Compacts the state file, or leaves the fleet."""
        if not self.is_in_fleet:
            self.ask(self.native.flush)
        elif self.process == os.getpid() and (receipt := self.ask(self.native.receipt, "left")):
            receipt.wait()

    def settle(self) -> None:
        """Returns once the inputs so far are saved."""
        if self._inbox and self.process == os.getpid():
            self.ask(lambda: None)
        elif self.is_stored:
            with self.lock:
                pass

    def _drain(self) -> list[Launcher]:
        """Acts on every output, and returns the launchers that have work to start."""
        launchers: list[Launcher] = []
        poll, runs = self.native.poll, self.runs
        try:
            while output := poll():
                kind, task, number, value = output
                run = runs.get(task)
                if run is None:
                    if kind == ABORT and (aborted := self.works.pop(number, None)):
                        aborted.abort()
                    elif kind == EVENT:
                        notify(self.listeners, value)
                elif kind <= FUNCTION:
                    work = self.works[number] = self.kinds[kind](run, number, value)
                    if (launcher := work.start()) and launcher not in launchers:
                        launchers.append(launcher)
                elif kind == DONE:
                    runs.pop(task).end(value)
                elif kind == ANSWERED:
                    if not run.waits:
                        run.end(value)
                else:
                    run.post(value if kind == CHUNK else DISCARD)
        except HolobiontError as error:
            self._collapse(error)
        if runs and (deadline := self.native.deadline()) < self._alarm:
            self._alarm = deadline
            self._ring()
        return launchers

    def _collapse(self, error: HolobiontError) -> None:
        """The state cannot be saved, or the core is at fault: every caller is told."""
        while self.works:
            self.works.popitem()[1].abort()
        while self.runs:
            task, run = self.runs.popitem()
            run.end(for_code(error.code, str(error)))
            with suppress(HolobiontError):
                self.native.cancel(task)

    def _ring(self) -> None:
        if not self._on_duty.acquire(blocking=False):
            return self._bell.put(None)
        try:
            _threads.spawn(self._keep)
        except RuntimeError:
            self._on_duty.release()
            raise

    def _keep(self) -> None:
        while True:
            if not self._inbox:
                with suppress(Empty):
                    self._bell.get(timeout=max(0, min(self._alarm - time.time(), NAP_SECONDS)))
            try:
                self.ask(self._tick)
            except HolobiontError as error:
                with self.lock:
                    self._collapse(error)
            with self.lock:
                if not self.runs and self._bell.empty():
                    self._alarm = inf
                    self._on_duty.release()
                    # An input may have come since, while its sender still found the keeper on duty.
                    if not (self._inbox and self._on_duty.acquire(blocking=False)):
                        return

    def _tick(self) -> None:
        if self.runs and not 0 < self._alarm - time.time() < FARTHEST_SECONDS:
            self._alarm = inf
            self.native.tick()


_drivers: set[weakref.ref[Driver]] = set()
_held = threading.local()


# The latest replicas that were dropped without being closed, each with its process. An exit waits for them.
_leaving: deque[tuple[int, _native.Receipt | None]] = deque(maxlen=64)


def _leave_fleet(native: _native.Colony) -> None:
    with suppress(HolobiontError):
        _leaving.append((os.getpid(), native.receipt("left")))


def _living() -> list[Driver]:
    return [driver for reference in _drivers.copy() if (driver := reference())]


_process = os.getpid()


def _leave_parent() -> None:
    """Closes every connection that came with a fork, since SQLite shares locks among those to one file."""
    global _process
    if _process != os.getpid():
        _threads.forget_if_forked()
        for driver in _living():
            with driver.lock:
                if driver.process != os.getpid():
                    driver.native.disconnect()
        _process = os.getpid()


def _before_fork() -> None:
    """No other thread may be halfway through a step when the memory is copied."""
    _held.drivers = sorted(_living(), key=id)
    for driver in _held.drivers:
        driver.lock.acquire()


def _after_fork() -> None:
    while _held.drivers:
        _held.drivers.pop().lock.release()


@atexit.register
def _settle_all() -> None:
    for driver in _living():
        with suppress(HolobiontError, RuntimeError):
            driver.settle()
            if driver.is_in_fleet:
                driver.close()
    while _leaving:
        process, receipt = _leaving.pop()
        if receipt and process == os.getpid():
            with suppress(HolobiontError):
                receipt.wait()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
