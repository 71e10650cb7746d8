"""A network that learns to label texts."""

from __future__ import annotations

import json
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

from . import _native
from ._failure import describe
from ._json import encode
from ._learner import Standalone
from ._model import Callback, Model, Reply, is_async
from ._run import event_loops
from ._trace import warn

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from .inputs import IntuitionSettings
    from .records import Contemplation, IntuitionStatus, Reflection

Teacher: TypeAlias = Callable[[str], str | Awaitable[str | None] | None] | Model
Part: TypeAlias = Literal["fast", "unfrozen", "types", "everything"]
Embedding: TypeAlias = Sequence[float] | None


class Intuition(_native.Intuition, Standalone):
    """Learns labels from examples, or from a teacher whom it asks less as it grows sure.

    A teacher is a function from a text to its label or `None`, or a `Model`. Either may be async.
    """

    teacher: Teacher | None = None

    def __new__(
        cls,
        *,
        teacher: Teacher | None = None,
        model: Model | Callback | None = None,
        **settings: Unpack[IntuitionSettings],
    ) -> Self:
        """`model=callback` is short for `teacher=Model(callback)`."""
        net = super().__new__(cls, encode(settings, "invalid_config"))
        net.teacher = teacher if model is None else model if isinstance(model, Model) else Model(model)
        return net

    @classmethod
    def from_bytes(cls, saved: bytes, teacher: Teacher | None = None) -> Self:
        """The network that `to_bytes` gave."""
        net = super().from_bytes(saved)
        net.teacher = teacher
        return net

    def contemplate(
        self,
        text: str,
        teacher: Teacher | None = None,
        *,
        embedding: Embedding = None,
        context: str | None = None,
    ) -> Contemplation:
        """Labels a text alone if it is sure, and otherwise asks the teacher and learns from the answer."""
        return self.metacontemplate(text, teacher, depth=1, embedding=embedding, context=context).rounds[0]

    async def acontemplate(
        self,
        text: str,
        teacher: Teacher | None = None,
        *,
        embedding: Embedding = None,
        context: str | None = None,
    ) -> Contemplation:
        """`contemplate` for asyncio."""
        return (
            await self.ametacontemplate(text, teacher, depth=1, embedding=embedding, context=context)
        ).rounds[0]

    def metacontemplate(
        self,
        text: str,
        teacher: Teacher | None = None,
        *,
        depth: int = 3,
        embedding: Embedding = None,
        context: str | None = None,
    ) -> Reflection:
        """Contemplates until a round repeats the one before, at most `depth` times."""
        thought, teacher = self._think(text, embedding, context, depth), teacher or self.teacher
        while teacher and (request := thought.question()):
            try:
                value = teacher.callback(request) if isinstance(teacher, Model) else teacher(text)
                if isinstance(value, Awaitable | AsyncIterable):
                    value = event_loops().block_on(_gather(value))
                self._hear(thought, _answer(teacher, value))
            except Exception as error:
                self._hear(thought, _failure(teacher, error))
        return self._reflect(thought)

    async def ametacontemplate(
        self,
        text: str,
        teacher: Teacher | None = None,
        *,
        depth: int = 3,
        embedding: Embedding = None,
        context: str | None = None,
    ) -> Reflection:
        """`metacontemplate` for asyncio."""
        from asyncio import to_thread

        thought, teacher = self._think(text, embedding, context, depth), teacher or self.teacher
        while teacher and (request := thought.question()):
            ask, question = cast(
                Any, (teacher.callback, request) if isinstance(teacher, Model) else (teacher, text)
            )
            try:
                value = await _gather(
                    ask(question) if is_async(ask, "a teacher") else await to_thread(ask, question)
                )
                self._hear(thought, await to_thread(_answer, teacher, value))
            except Exception as error:
                self._hear(thought, _failure(teacher, error))
        return self._reflect(thought)

    def _reflect(self, thought: _native.Thought) -> Reflection:
        from ._display import record

        return cast("Reflection", record("Reflection", json.loads(self._conclude(thought))))

    def group(self, text: str, embedding: Embedding = None) -> str | None:
        """The type that emerges for a text, with no labels at all."""
        return cast("str | None", self._do("group", {"text": text, "embedding": embedding}))

    @property
    def labels(self) -> list[str]:
        """The labels, oldest first."""
        return list(self._do("labels"))

    def status(self) -> IntuitionStatus:
        """What it holds, and how contemplations have ended."""
        return cast("IntuitionStatus", self._get("IntuitionStatus", "status"))

    def configure(self, **settings: Unpack[IntuitionSettings]) -> None:
        """Changes these settings, and keeps the others."""
        self._do("configure", self._do("settings") | settings)

    def consolidate(self) -> None:
        """Moves what was learned of late to the slow layer."""
        self._do("consolidate")

    def freeze(self) -> None:
        """Makes all that is known the layer that `forget("unfrozen")` goes back to."""
        self._do("freeze")

    def forget(
        self,
        part: Part | None = None,
        *,
        texts: Iterable[str] | None = None,
        label: str | None = None,
    ) -> int:
        """Erases a part of what it knows, the lessons on some texts, or a label. Returns their number."""
        return int(self._do("forget", to_forget(part, texts, label)))

    def __repr__(self) -> str:
        return f"<Intuition of {len(self.labels)} labels>"


def to_forget(part: Part | None, texts: Iterable[str] | None, label: str | None) -> object:
    given = {"part": part, "texts": texts, "label": label}
    named = {name: value for name, value in given.items() if value is not None}
    if len(named) != 1:
        raise TypeError("`forget` takes exactly one of `part`, `texts` and `label`")
    return part or named


async def _gather(value: Any) -> Any:
    while isinstance(value, Awaitable):
        value = await value
    return iter([piece async for piece in value]) if isinstance(value, AsyncIterable) else value


def _answer(teacher: Teacher, value: Any) -> str:
    if not isinstance(teacher, Model):
        return encode("no_label" if value is None else {"label": value})
    pieces = list(value) if isinstance(value, Iterator) else [value]
    reply = next((piece for piece in reversed(pieces) if isinstance(piece, Reply)), Reply())
    text = reply.text or "".join(piece for piece in pieces if not isinstance(piece, Reply))
    return encode({"reply": reply.details() | {"text": text}})


def _failure(teacher: Teacher, error: Exception) -> str:
    warn("The teacher failed, so nothing is learned from this text", error)
    return encode({"failed": describe(error, getattr(teacher, "keys", ()))})
