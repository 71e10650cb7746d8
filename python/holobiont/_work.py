"""One model call, check, tool run or function: from the core's request to the callback's answer."""

from __future__ import annotations

import json
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator
from types import CoroutineType
from typing import TYPE_CHECKING, Any

from . import _threads
from ._failure import describe, report
from ._function import as_text, invoke
from ._json import encode
from ._model import Reply, is_async
from ._result import misfit
from ._trace import warn
from .errors import InputError

if TYPE_CHECKING:
    import asyncio

    from ._loops import Launcher
    from ._native import Request
    from ._run import Run

# What callbacks mostly give. These need no slow test against an abstract class.
PLAIN = frozenset({str, Reply, bool, float})


class Work:
    """An async callback runs as a task on its caller's loop, and any other on a thread."""

    __slots__ = ("argument", "function", "is_aborted", "is_async", "number", "run", "task")

    argument: Any
    function: Callable[[Any], Any]
    is_async: bool

    def __init__(self, run: Run, number: int, argument: Any) -> None:
        self.run = run
        self.number = number
        self.argument = argument
        self.is_aborted = False
        self.task: asyncio.Task[None] | None = None

    def start(self) -> Launcher | None:
        """Starts it on a thread, or queues it and returns the launcher that will start it."""
        if self.is_async:
            launcher = self.run.launcher or self.run.borrow_launcher()
            launcher.queue.append(self)
            return launcher
        try:
            _threads.spawn(lambda: self.run.context.copy().run(self.perform))
        except RuntimeError as no_thread:
            self.give_error(no_thread)
        return None

    def abort(self) -> None:
        """A coroutine is cancelled, a generator stops at its next piece, and a plain function is ignored."""
        self.is_aborted = True
        if self.task and self.run.launcher:
            self.run.launcher.call(self.task.cancel)

    def perform(self) -> None:
        if self.is_aborted:
            return
        try:
            value = self.function(self.argument)
            if type(value) not in PLAIN and isinstance(value, Awaitable | AsyncIterable):
                return self._move(value, is_async=True)
            answer = self.read(value)
        except BaseException as error:
            return self._failed(error)
        self.run.driver.tell(self.give, answer)

    async def aperform(self) -> None:
        if self.is_aborted:
            return
        try:
            value = self.function(self.argument)
            if type(value) is CoroutineType:
                value = await value
            if type(value) not in PLAIN:
                while isinstance(value, Awaitable):
                    value = await value
                if isinstance(value, Iterator):
                    return self._move(value, is_async=False)
                if isinstance(value, AsyncIterable):
                    value = await self.aread(value)
            answer = self.read(value)
        except GeneratorExit:
            raise
        except BaseException as error:
            failure = error
        else:
            return self.run.driver.tell(self.give, answer)
        # Outside the handler, or the exceptions of the calls that it starts would be chained to this one.
        self._failed(failure)

    def _move(self, value: object, is_async: bool) -> None:
        """Goes on in the other world, as after `lambda request: client.async_method(...)`."""
        self.function, self.is_async = lambda _: value, is_async
        with self.run.driver.lock:
            launcher = self.start()
        if launcher:
            launcher.launch()

    def _failed(self, error: BaseException) -> None:
        if isinstance(error, Exception):
            self.run.driver.tell(self.give_error, error)
        elif type(error).__name__ != "CancelledError":
            # Such as Ctrl-C or `sys.exit`, which are meant for the caller.
            self.run.end(error)
            self.run.cancel()
        elif not self.is_aborted:
            self.run.exceptions.append(error)
            self.run.cancel()

    def read(self, value: Any) -> Any:
        """What `give` takes, from what the callback returned."""
        raise NotImplementedError

    async def aread(self, pieces: AsyncIterable[Any]) -> Any:
        return [piece async for piece in pieces]

    def give(self, answer: Any) -> None:
        raise NotImplementedError

    def give_error(self, error: Exception) -> None:
        self.run.driver.works.pop(self.number, None)
        if not self.is_aborted:
            self.run.exceptions.append(error)
            self.give_failure(error)

    def give_failure(self, error: Exception) -> None:
        raise NotImplementedError


class Call(Work):
    __slots__ = ("has_streamed", "model", "name", "plain_pieces", "so_far")

    def __init__(self, run: Run, number: int, request: Request) -> None:
        Work.__init__(self, run, number, request)
        self.name = request.model
        self.model = model = run.driver.models[self.name]
        self.function = model.callback
        self.is_async = model.is_async
        self.has_streamed = False
        self.so_far: Reply | None = None
        # The strings that it has yielded, until a `Reply` brings text.
        self.plain_pieces: list[str] | None = []

    def read(self, value: Any) -> tuple[str, str | None]:
        if isinstance(value, str):
            return value, None
        if isinstance(value, Iterator):
            value = self._read_pieces(value)
        if not isinstance(value, Reply):
            raise TypeError(f"a model's callback must give a str or a Reply, not {type(value).__name__}")
        return value.text, encode(value.details())

    def _read_pieces(self, pieces: Iterator[Any]) -> Reply:
        try:
            while not self.is_aborted:
                self._take(next(pieces))
        except StopIteration as end:
            if end.value is not None:
                self._take(end.value)
        finally:
            if hasattr(pieces, "close"):
                pieces.close()
        return self.so_far or Reply()

    async def aread(self, pieces: AsyncIterable[Any]) -> Reply:
        try:
            async for piece in pieces:
                if self.is_aborted:
                    break
                self._take(piece)
        finally:
            if hasattr(pieces, "aclose"):
                await pieces.aclose()
        return self.so_far or Reply()

    def _take(self, piece: Any) -> None:
        if isinstance(piece, Reply):
            self.so_far = (self.so_far or Reply())._followed_by(piece)
            piece = piece.text and self._unsent(piece.text)
        elif not isinstance(piece, str):
            raise TypeError(f"a model's callback must yield a str or a Reply, not {type(piece).__name__}")
        elif self.plain_pieces is not None:
            self.plain_pieces.append(piece)
        if piece:
            self.has_streamed = True
            self.run.driver.tell(self._give_piece, piece)

    def _unsent(self, text: str) -> str:
        """A `Reply` that follows strings may hold the whole text, which must not count twice."""
        sent, self.plain_pieces = "".join(self.plain_pieces or ()), None
        return "" if sent and text.strip() == sent.strip() else text.removeprefix(sent)

    def _give_piece(self, piece: str) -> None:
        self.run.driver.native.chunk(self.number, piece)

    def give(self, answer: tuple[str, str | None]) -> None:
        driver, (text, details) = self.run.driver, answer
        driver.works.pop(self.number, None)
        try:
            driver.native.reply(self.number, text, details)
        except InputError as refusal:
            self.give_error(refusal)

    def give_failure(self, error: Exception) -> None:
        native = self.run.driver.native
        usage = self.so_far.details()["usage"] if self.so_far else {}
        known = report(error, self.model.keys, self.has_streamed)
        if "http" not in known and "kind" not in known:
            self._warn_once(error, known["secrets"])
        try:
            native.fail(self.number, encode(known | {"usage": usage}))
        except InputError as refusal:
            native.fail(self.number, encode({"message": str(refusal)}))

    def _warn_once(self, error: Exception, keys: list[str]) -> None:
        """It is likely a bug in the callback, which another model would cover for at its own price."""
        if self.run.driver.warned_of.get(self.name) is not self.model:
            self.run.driver.warned_of[self.name] = self.model
            warn(f"The callback of model {self.name!r} failed. Later failures are not logged.", error, keys)


class Check(Work):
    __slots__ = ()

    def __init__(self, run: Run, number: int, answer: str) -> None:
        super().__init__(run, number, answer)
        assert run.check, "the core asks only for a check that the task has"
        check, self.is_async = run.check
        self.function = lambda answer: 0.0 if misfit(run.output, answer) else check(run.task(), answer)

    def read(self, value: Any) -> float:
        if not hasattr(value, "__float__") or isinstance(value, str):
            raise TypeError(f"a check must give a number from 0 to 1 or a bool, not {type(value).__name__}")
        if not 0 <= float(value) <= 1:
            raise ValueError(f"a check must give a number from 0 to 1 or a bool, not {value}")
        return float(value)

    def give(self, answer: float) -> None:
        self.run.driver.works.pop(self.number, None)
        self.run.driver.native.checked(self.number, answer, None)

    def give_failure(self, error: Exception) -> None:
        # The answer is paid for, so the caller gets it; unnoticed, this would stop all learning.
        warn("The check failed, so an answer goes unscored", error)
        self.run.driver.native.checked(self.number, 0.0, describe(error))


class ToolUse(Work):
    __slots__ = ()

    def __init__(self, run: Run, number: int, call: tuple[str, str]) -> None:
        super().__init__(run, number, call[1])
        tool = run.tools[call[0]]
        self.function = lambda arguments: tool.invoke(json.loads(arguments))
        self.is_async = tool.is_async

    def read(self, value: Any) -> str:
        return as_text(value)

    def give(self, answer: str) -> None:
        self.run.driver.works.pop(self.number, None)
        self.run.driver.native.tool_result(self.number, answer, False)

    def give_failure(self, error: Exception) -> None:
        self.run.driver.native.tool_result(self.number, describe(error), True)


class FunctionUse(ToolUse):
    __slots__ = ()

    def __init__(self, run: Run, number: int, call: str) -> None:
        Work.__init__(self, run, number, json.loads(call))
        functions = run.driver.functions
        function = functions.get(self.argument["name"])
        self.function = lambda call: invoke(functions, call)
        self.is_async = function is not None and is_async(function, "a function")

    def read(self, value: Any) -> str:
        return "" if value is None else as_text(value)

    def give_failure(self, error: Exception) -> None:
        # A model answers in a card's place, so nothing else would tell of it.
        warn(f"The function {self.argument['name']!r} failed", error)
        super().give_failure(error)
