"""The colony."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from . import _native
from ._driver import Driver, is_url
from ._files import read_named
from ._function import Function, Functions, by_name
from ._intuition import Part, to_forget
from ._json import command, encode
from ._knowledge import ColonyKnowledge
from ._learner import Learner, Path, can_pickle, read_state
from ._memory import ColonyMemory
from ._model import Callback, Model, is_async
from ._run import AsyncRun, BlockingRun, Checker, Prompt, Tools
from ._stream import AsyncStream, Stream
from ._trace import Listener, Trace
from .errors import for_code

if TYPE_CHECKING:
    from typing_extensions import Self, TypeVar, Unpack

    from . import inputs
    from ._result import Result
    from .records import Fossil, Guess, IntuitionStatus, Status

    T = TypeVar("T", default=Any)

Models: TypeAlias = Mapping[str, Model | Callback]
Schema: TypeAlias = Mapping[str, Any]

# A loop that is not running may be about to, on another thread. After this long it counts as stopped.
STALL_SECONDS = 1


def built_in_species() -> list[inputs.Species]:
    """The species that every colony has, in the form that `species=` takes."""
    return list(command(_native.command, "built_in_species"))


class Colony(Learner):
    """Routes each task to a model and a strategy, runs it, scores the answer and learns.

    One colony may be shared by any number of threads and event loops.
    """

    def __init__(
        self,
        models: Models,
        *,
        check: Checker | None = None,
        judges: Sequence[str] | inputs.Judges = (),
        functions: Functions = (),
        state: Path | None = None,
        **settings: Unpack[inputs.ColonySettings],
    ) -> None:
        """
        Args:
            models: By name. A bare callback is a model with no price.
            check: Scores an answer, as `check(task, answer)`: a quality from 0 to 1, or a bool.
            judges: The models that score an answer which has no check and no expected answer.
            functions: What cards and workflows may name, as a dict or a list. Each is given a `FunctionCall`.
            state: A SQLite file that keeps all state as it changes, and that processes may share.
                Or the `redis://` URL of a fleet to join.
            settings: Such as `budget`, `cards`, `personas`, `seed`, `species`, `cost_weight` or `baseline`.
        """
        self._open(models, check, functions, None, state, {"judges": judges, **settings})

    def _open(
        self,
        models: Models,
        check: Checker | None,
        functions: Functions,
        saved: bytes | None,
        state: Path | None,
        settings: dict[str, Any],
    ) -> None:
        self.check = check
        self._models = _as_models(models)
        self._state = state if state is None or is_url(state) else os.path.abspath(os.path.expanduser(state))
        config = _as_config(settings) | {"models": _describe(self._models)}
        self._driver = Driver(encode(config, "invalid_config"), saved, self._state)
        self._driver.models.update(self._models)
        self.functions.update(by_name(functions))
        self._lost: set[str] = set()

    @classmethod
    def load(
        cls,
        path: Path,
        models: Models,
        *,
        check: Checker | None = None,
        judges: Sequence[str] | inputs.Judges = (),
        functions: Functions = (),
        **settings: Unpack[inputs.ColonySettings],
    ) -> Self:
        """The colony that `save` wrote. It keeps its budgets and goal, unless given others."""
        return cls.from_bytes(
            read_state(path), models, check=check, judges=judges, functions=functions, **settings
        )

    @classmethod
    def from_bytes(
        cls,
        saved: bytes,
        models: Models,
        *,
        check: Checker | None = None,
        judges: Sequence[str] | inputs.Judges = (),
        functions: Functions = (),
        **settings: Unpack[inputs.ColonySettings],
    ) -> Self:
        """The colony that `to_bytes` gave."""
        colony = cls.__new__(cls)
        colony._open(models, check, functions, saved, None, {"judges": judges, **settings})
        return colony

    def to_bytes(self) -> bytes:
        """All that it has learned and spent, and the ids that wait for feedback."""
        return self._driver.change(self._driver.native.save)

    def run(
        self,
        text: Prompt = "",
        *,
        check: Checker | None = None,
        tools: Tools = (),
        output: type[T] | Schema | None = None,
        wait: bool = True,
        **options: Unpack[inputs.TaskOptions],
    ) -> Result[T]:
        """Runs a task. One that a budget, cap or deadline stops has a result too: see its `stopped`.

        Args:
            text: What is asked, or a conversation as a list of messages.
            check: Takes the place of the colony's check.
            tools: Functions that the model may ask for. With `return_tool_calls`, dicts will do.
            output: A pydantic model or other type, or a JSON Schema. `result.output` is the parsed answer.
            wait: If false, return once the answer is final, while judges and shadow runs go on.
            options: Such as `type`, `expected`, `system`, `user`, `persona`, `species` or `budget`.

        Raises:
            InputError: The task was refused, and nothing was spent.
            ModelError: No model answered. Its cause is the callback's own exception.
        """
        run = BlockingRun()
        run.start(self._driver, text, cast(Any, options), self._checker(check), tools, output, wait)
        while run.next() is not None:
            pass
        return run.result()

    async def arun(
        self,
        text: Prompt = "",
        *,
        check: Checker | None = None,
        tools: Tools = (),
        output: type[T] | Schema | None = None,
        wait: bool = True,
        **options: Unpack[inputs.TaskOptions],
    ) -> Result[T]:
        """`run` for asyncio. Async callbacks run on the caller's loop, and cancelling it cancels them."""
        run = AsyncRun()
        run.start(self._driver, text, cast(Any, options), self._checker(check), tools, output, wait)
        while run.ending is None:
            await run.next()
        return run.result()

    def stream(
        self,
        text: Prompt = "",
        *,
        check: Checker | None = None,
        tools: Tools = (),
        output: type[T] | Schema | None = None,
        wait: bool = True,
        **options: Unpack[inputs.TaskOptions],
    ) -> Stream[T]:
        """Starts a task as `run` does, and gives the answer's text as it comes, then its `result`."""
        run = BlockingRun()
        run.start(self._driver, text, {**options, "stream": True}, self._checker(check), tools, output, wait)
        return Stream(run)

    def astream(
        self,
        text: Prompt = "",
        *,
        check: Checker | None = None,
        tools: Tools = (),
        output: type[T] | Schema | None = None,
        wait: bool = True,
        **options: Unpack[inputs.TaskOptions],
    ) -> AsyncStream[T]:
        """`stream` for `async for`."""
        run = AsyncRun()
        run.start(self._driver, text, {**options, "stream": True}, self._checker(check), tools, output, wait)
        return AsyncStream(run)

    def _checker(self, check: Checker | None) -> tuple[Checker, bool] | None:
        """The check that applies to a task, once the colony is known to be able to run one."""
        if self._lost:
            mend = " and ".join(sorted(self._lost))
            raise for_code("invalid_config", f"pickle could not carry a callback: give it again with {mend}")
        return self._check if check is None else (check, is_async(check, "`check`"))

    def feedback(self, id: str, quality: float, *, account: str | None = None) -> bool:
        """Scores a result, now or days later, from 0 to 1. Returns `False` if it has had feedback already.

        With `account`, the id of any other account's task is unknown.
        """
        if account is not None:
            return bool(self._do("feedback_from", (account, id, float(quality))))
        return self._driver.change(self._driver.native.feedback, id, quality)

    async def afeedback(self, id: str, quality: float, *, account: str | None = None) -> bool:
        """`feedback` for asyncio. In a fleet, only this waits on an event loop until the store has it."""
        import asyncio

        return await asyncio.to_thread(self.feedback, id, quality, account=account)

    @property
    def check(self) -> Checker | None:
        """The check of tasks that bring none."""
        return self._check[0] if self._check else None

    @check.setter
    def check(self, check: Checker | None) -> None:
        self._check = None if check is None else (check, is_async(check, "`check`"))
        getattr(self, "_lost", set()).discard(LOST_CHECK)

    @property
    def models(self) -> Mapping[str, Model]:
        """The models, by name."""
        return dict(self._models)

    def set_models(self, models: Models) -> None:
        """Makes these the models. What was learned of one is kept under its name, even while it is out."""
        listed = _as_models(models)
        change = encode({"set_models": _describe(listed)}, "invalid_config")

        def swap() -> None:
            self._driver.native.command(change)
            # Those that are left out stay callable, for calls that the core has let go already.
            self._driver.models.update(listed)
            self._models = listed
            self._lost.discard(LOST_MODELS)

        self._driver.ask(swap)

    @property
    def functions(self) -> dict[str, Function]:
        """The host functions that cards and workflows may name. Change it at any time."""
        return self._driver.functions

    @property
    def knowledge(self) -> ColonyKnowledge:
        """The cards that tasks are routed to before any model is called. It has `Knowledge`'s methods."""
        return ColonyKnowledge(self._driver)

    @property
    def memory(self) -> ColonyMemory:
        """What tasks with no persona recall. It has `Memory`'s methods."""
        return ColonyMemory(self._driver, None)

    def memory_of(self, persona: str) -> ColonyMemory:
        """A persona's own memory."""
        return ColonyMemory(self._driver, persona)

    def forget_user(self, user: str) -> int:
        """Erases a user's records in every memory, and their blind spots, lessons and resumable tasks."""
        return int(self._do("forget_user", user))

    def personas(self) -> list[inputs.Persona]:
        """The personas, in order of name."""
        return list(self._do("personas"))

    def set_persona(self, persona: inputs.Persona) -> None:
        """Adds a persona, or replaces the one of its name, which keeps its memory."""
        self._do("set_persona", persona)

    def remove_persona(self, name: str) -> bool:
        """Erases a persona and its memory, and tells whether there was one."""
        return bool(self._do("remove_persona", name))

    def status(self) -> Status:
        """What is running, what has been spent, and how each model stands."""
        return cast("Status", self._get("Status", "status"))

    def fossils(self) -> list[Fossil]:
        """What the latest scored swarms left, oldest first."""
        return list(self._get("Fossil", "fossils"))

    def teach(self, text: str, type: str) -> None:
        """Teaches the type of a text to the network that types untyped tasks. The text is saved with it."""
        self._do("teach", (text, type))

    def guess(self, text: str) -> Guess:
        """What that network makes of a text."""
        return cast("Guess", self._get("Guess", "guess", text))

    def forget(
        self, part: Part | None = None, *, texts: Iterable[str] | None = None, label: str | None = None
    ) -> int:
        """Erases lessons from that network, as `Intuition.forget` does."""
        return int(self._do("forget", to_forget(part, texts, label)))

    def consolidate(self) -> None:
        """Moves what that network learned of late to its slow layer."""
        self._do("consolidate")

    def intuition_status(self) -> IntuitionStatus:
        """What that network holds."""
        return cast("IntuitionStatus", self._get("IntuitionStatus", "intuition_status"))

    def resumable(self) -> list[inputs.Task]:
        """The tasks that are saved under a `key`. Running one again goes on where it stopped."""
        return list(self._do("resumable"))

    def release(self, key: str) -> None:
        """Forgets the text, replies and result that are saved under a task's `key`."""
        self._do("release", key)

    def kill_queen(self) -> None:
        """Stops the queen's heartbeat, to study succession. New tasks wait for an heir."""
        self._do("kill_queen")

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Calls `listener` with each event, in order, until the function that is returned is called.

        The colony waits for it, on any thread, so it must be quick and must not run a task.
        """
        driver = self._driver

        def change(is_added: bool) -> None:
            others = tuple(other for other in driver.listeners if other is not listener)
            driver.listeners = (*others, listener) if is_added else others
            driver.native.command(encode({"listen": bool(driver.listeners)}))

        driver.ask(change, True)
        return lambda: driver.ask(change, False)

    def trace(self) -> Trace:
        """A list that collects the events from now on, until it is stopped or its `with` block ends."""
        return Trace(self.listen)

    def cancel_all(self) -> None:
        """Cancels every task that is running or waiting."""
        driver = self._driver

        def cancel() -> None:
            for task in list(driver.runs):
                driver.native.cancel(task)

        # All in one step, so that no waiting task starts in the place of a cancelled one.
        driver.ask(cancel)

    def close(self) -> None:
        """Waits for running tasks, then compacts the state file or leaves the fleet, as a normal exit does.

        Raises:
            RuntimeError: A task needs an event loop that has stopped, or that this call would block.
        """
        driver, last_moved = self._driver, time.monotonic()
        while driver.ask(lambda: bool(driver.runs)):
            is_stalled = False
            for run in driver.ask(
                lambda: {work.run for work in list(driver.works.values()) if work.is_async}
            ):
                if run.launcher is None:
                    continue
                if run.launcher.is_current():
                    raise RuntimeError(
                        "`close()` would block the loop that a task needs: use `await colony.aclose()`"
                    )
                if run.launcher.loop.is_closed():
                    run.cancel()
                elif not run.launcher.loop.is_running():
                    is_stalled = True
            if not is_stalled:
                last_moved = time.monotonic()
            elif time.monotonic() - last_moved > STALL_SECONDS:
                raise RuntimeError(
                    "a task needs an event loop that has stopped: run `colony.aclose()` on that loop"
                )
            time.sleep(0.005)
        driver.close()

    async def aclose(self) -> None:
        """`close` for asyncio."""
        import asyncio

        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception: object, *_: object) -> None:
        if exception:
            self.cancel_all()
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exception: object, *_: object) -> None:
        if exception:
            self.cancel_all()
        await self.aclose()

    def _command(self, command: str) -> str:
        return self._driver.command(command)

    def __getstate__(self) -> dict[str, Any]:
        """The settings, the state or its file's name, and those callbacks that pickle can carry."""
        lost = set(self._lost)

        def carried(callback: Any, mend: str) -> Any:
            if can_pickle(callback):
                return callback
            lost.add(mend)
            return _missing

        models = {
            name: Model(carried(model.callback, LOST_MODELS), **model.settings)
            for name, model in self._models.items()
        }
        # A function that is left out is told of when a task needs it.
        functions = {name: each for name, each in self.functions.items() if can_pickle(each)}
        return self._copy_of(models, carried(self.check, LOST_CHECK), functions, lost)

    def _copy_of(
        self, models: Models, check: Checker | None, functions: Functions, lost: set[str]
    ) -> dict[str, Any]:
        saved = None if self._state else self.to_bytes()
        return {"arguments": (models, check, functions, saved, self._state, self._do("config")), "lost": lost}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._open(*state["arguments"])
        self._lost = state["lost"]

    def __deepcopy__(self, memo: object) -> Self:
        copy = type(self).__new__(type(self))
        copy.__setstate__(self._copy_of(self._models, self.check, self.functions, set(self._lost)))
        return copy

    def __repr__(self) -> str:
        return f"<Colony of {', '.join(self._models)}>"

    def _repr_html_(self) -> str:
        report: Any = self.report()
        return str(report._repr_html_() + self.trails().meta._repr_html_())


LOST_MODELS = "`colony.set_models(...)`"
LOST_CHECK = "`colony.check = ...`"


def _missing(*_: object) -> Any:
    raise AssertionError("a colony that lost a callback runs no task")


def _as_models(models: Models) -> dict[str, Model]:
    if not isinstance(models, Mapping):
        raise TypeError(f"`models` must be a dict of names to models, not {type(models).__name__}")
    return {name: model if isinstance(model, Model) else Model(model) for name, model in models.items()}


def _given(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _describe(models: Mapping[str, Model]) -> list[dict[str, Any]]:
    return [_given(model.settings) | {"name": name} for name, model in models.items()]


def _as_config(settings: dict[str, Any]) -> dict[str, Any]:
    """Moves the routing's settings, which may be given directly, to their place."""
    config = _given(settings)
    if not isinstance(config.get("judges", {}), Mapping):
        config["judges"] = {"models": config["judges"]}
    read_named(config)
    defaults = command(_native.command, "default_config")
    moved = {
        name: config.pop(name) for name in defaults["routing"].keys() - defaults.keys() if name in config
    }
    if moved:
        config["routing"] = {**config.get("routing", {}), **moved}
    return config
