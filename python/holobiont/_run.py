"""One task, as its caller waits for it."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextvars import copy_context
from functools import cache
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, SupportsFloat, TypeAlias

from ._conversation import take_conversation
from ._json import encode
from ._native import Conversation, Outcome
from ._result import Result, misfit, output_schema, stop_as_misfit
from ._tool import Tool
from .errors import HolobiontError, for_code

if TYPE_CHECKING:
    import asyncio

    from ._driver import Driver
    from ._loops import Launcher


class Task(str):
    """What a check is given: the task's text, with the rest of the task as attributes."""

    text: str
    id: str
    type: str | None
    expected: str | None
    system: str | None
    messages: list[dict[str, Any]]


Checker: TypeAlias = Callable[[Task, str], SupportsFloat | Awaitable[SupportsFloat]]
Tools: TypeAlias = Iterable[Tool | Callable[..., Any] | Mapping[str, Any]]
Prompt: TypeAlias = str | Iterable[Mapping[str, Any]]

NO_TOOLS: dict[str, Tool] = {}


@cache
def event_loops() -> Any:
    """The module `_loops`, without the cost of an import statement in each task."""
    from . import _loops

    return _loops


class Run:
    """Its subclasses differ in how the caller waits: by blocking, or on an event loop."""

    __slots__ = (
        "check",
        "context",
        "driver",
        "ending",
        "exceptions",
        "id",
        "launcher",
        "messages",
        "options",
        "output",
        "text",
        "tools",
        "twin",
        "waits",
    )

    launcher: Launcher | None

    def start(
        self,
        driver: Driver,
        text: Prompt,
        options: dict[str, Any],
        check: tuple[Checker, bool] | None,
        tools: Tools,
        output: object,
        waits: bool,
    ) -> None:
        """Submits the task."""
        if not isinstance(text, str):
            if not isinstance(text, list | tuple):
                raise TypeError(f"a task is a str or a list of messages, not {type(text).__name__}")
            text, options["messages"] = "", [*(options.get("messages") or ()), *text]
        self.messages, turns = take_conversation(options) if "messages" in options else ([], None)
        if options.get("budget", True) is None:
            del options["budget"]
        self.tools = NO_TOOLS
        if check:
            options["check"] = True
        if tools:
            listed = [tool if isinstance(tool, Tool | Mapping) else Tool(tool) for tool in tools]
            self.tools = {tool.name: tool for tool in listed if isinstance(tool, Tool)}
            if not options.get("return_tool_calls") and any(isinstance(tool, Mapping) for tool in listed):
                raise for_code("invalid_task", "a tool that is only described needs `return_tool_calls=True`")
            options["tools"] = [
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
                if isinstance(tool, Tool)
                else tool
                for tool in listed
            ]
        if output is not None:
            options["output"] = output_schema(output)
        encoded = encode(options, "invalid_task") if options else None
        self.text, self.options, self.check, self.output, self.waits = text, options, check, output, waits
        self.driver = driver
        self.context = copy_context()
        self.id = ""
        self.twin: Run | None = None
        self.ending: Outcome | BaseException | None = None
        self.exceptions: list[BaseException] = []
        driver.claim()
        try:
            driver.tell(self._submit, (encoded, turns))
        except BaseException:
            self.cancel()
            raise

    def _submit(self, rest: tuple[str | None, Conversation | None]) -> None:
        try:
            self.id = self.driver.native.submit(self.text, *rest)
        except HolobiontError as refusal:
            return self.end(refusal)
        # A finished task that is given again under its key keeps its id, so two callers may wait for one.
        self.twin = self.driver.runs.get(self.id)
        self.driver.runs[self.id] = self

    def cancel(self) -> None:
        self.driver.claim()
        self.driver.tell(Run._cancel, self)

    def _cancel(self) -> None:
        if self.driver.runs.get(self.id) is self:
            self.driver.native.cancel(self.id)

    def end(self, ending: Outcome | BaseException) -> None:
        if self.ending is None:
            self.ending = ending
            self.post(None)
        if self.twin:
            self.twin.end(ending)

    def post(self, piece: str | None) -> None:
        """Hands the caller a piece of the answer, or `None` at the end."""
        raise NotImplementedError

    def borrow_launcher(self) -> Launcher:
        raise NotImplementedError

    def result(self) -> Result[Any]:
        """Raises if there is no answer, unless the reason is one of the caller's own caps."""
        if not isinstance(self.ending, Outcome):
            assert self.ending is not None, "the caller waits for the end"
            raise self.ending
        is_typed = self.output is not None and not self.ending.fault
        if is_typed and (rejection := misfit(self.output, self.ending.answer or "")):
            self.exceptions.append(rejection)
            self.ending = stop_as_misfit(self.ending, rejection)
        result: Result[Any] = Result(self.ending, self.output, self.exceptions)
        if (fault := self.ending.fault) and fault[2]:
            result.raise_if_stopped()
        return result

    def task(self) -> Task:
        messages = self.messages
        asked = (turn.get("content") for turn in reversed(messages) if turn["role"] == "user")
        task = Task(self.text or next(asked, ""))
        task.text, task.id, task.messages = str(task), self.id, messages
        task.type, task.expected, task.system = map(self.options.get, ("type", "expected", "system"))
        return task


class BlockingRun(Run):
    __slots__ = ("_caller", "_pieces")

    def __init__(self) -> None:
        self.launcher = None
        self._caller = threading.current_thread()
        self._pieces: SimpleQueue[str | None] = SimpleQueue()

    def borrow_launcher(self) -> Launcher:
        launcher: Launcher = event_loops().background(self._caller)
        self.launcher = launcher
        return launcher

    def post(self, piece: str | None) -> None:
        self._pieces.put(piece)

    def next(self) -> str | None:
        try:
            while True:
                # On Windows, Ctrl-C is seen only between waits.
                try:
                    return self._pieces.get(timeout=0.2)
                except Empty:
                    pass
        except BaseException:
            self.cancel()
            self.driver.settle()
            raise


class AsyncRun(Run):
    __slots__ = ("_pieces", "_waiter")

    launcher: Launcher

    def __init__(self) -> None:
        self.launcher = event_loops().current()
        self._pieces: deque[str | None] = deque()
        self._waiter: asyncio.Future[None] | None = None

    def post(self, piece: str | None) -> None:
        self._pieces.append(piece)
        if self._waiter:
            self.launcher.call(self._wake)

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    async def next(self) -> str | None:
        try:
            while not self._pieces:
                self._waiter = self.launcher.loop.create_future()
                # Another thread may have posted before there was a waiter to wake.
                if not self._pieces:
                    await self._waiter
        except BaseException:
            self.cancel()
            raise
        finally:
            self._waiter = None
        return self._pieces.popleft()
