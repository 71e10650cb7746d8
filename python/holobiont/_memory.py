"""A memory of what was said, on its own or as a colony's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from . import _native
from ._json import command, encode
from ._learner import Saved, Standalone

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from . import records
    from ._driver import Driver
    from .inputs import CueOptions, Layer, MemoryFilter, MemorySettings, NoteOptions


class Records(Saved):
    """All that can be asked of a memory, wherever it is kept."""

    def _command(self, command: str, now: int | None = None) -> str:
        raise NotImplementedError

    def __len__(self) -> int:
        return int(self._do("count"))

    def __repr__(self) -> str:
        return f"<Memory of {len(self)} records>"

    def _at(self, now: int | None, name: str, *argument: object) -> Any:
        return command(lambda text: self._command(text, now), name, *argument)

    def configure(self, **settings: Unpack[MemorySettings]) -> None:
        """Changes these settings, and keeps the others."""
        self._do("configure", self._do("settings") | settings)

    def get(self, id: str, user: str | None = None) -> records.MemoryRecord | None:
        """The record with this id."""
        return cast("records.MemoryRecord | None", self._get("MemoryRecord", "get", (user, id)))

    def standing(self, user: str | None = None) -> list[records.MemoryRecord]:
        """The records that belong in every prompt."""
        return list(self._get("MemoryRecord", "standing", user))

    def timeline(
        self, user: str | None = None, *, now: int | None = None, **filter: Unpack[MemoryFilter]
    ) -> list[records.MemoryRecord]:
        """The records that pass the filter, in order of time."""
        from ._display import record

        return list(record("MemoryRecord", self._at(now, "timeline", (user, filter))))

    def link(self, id: str, relation: str, other: str, user: str | None = None) -> None:
        """Ties two records, so that one brings the other to mind."""
        self._do("link", (user, id, relation, other))

    def set_layer(self, id: str, layer: Layer, user: str | None = None, *, now: int | None = None) -> None:
        """Moves a record to another layer."""
        self._at(now, "set_layer", (user, id, layer))

    def forget(self, id: str, user: str | None = None) -> bool:
        """Erases a record, and tells whether there was one."""
        return bool(self._do("forget", (user, id)))

    def forget_episode(self, episode: str, user: str | None = None) -> int:
        """Erases an episode's records, and returns their number."""
        return int(self._do("forget_episode", (user, episode)))

    def forget_user(self, user: str | None) -> int:
        """Erases a user's records, and returns their number."""
        return int(self._do("forget_user", user))

    def sweep(self, now: int | None = None) -> int:
        """Erases the context records that have faded, and returns their number."""
        return int(self._at(now, "sweep"))


class Memory(_native.Memory, Records, Standalone):
    """What was said, kept apart for each user. Times are in milliseconds since 1970."""

    def __new__(cls, **settings: Unpack[MemorySettings]) -> Self:
        return super().__new__(cls, encode(settings, "invalid_config"))


class ColonyMemory(Records):
    """A colony's memory, or a persona's. What it forgets is erased wherever else the colony keeps it."""

    def __init__(self, driver: Driver, persona: str | None) -> None:
        self._driver = driver
        self._persona = persona

    def remember(self, text: str, *, now: int | None = None, **options: Unpack[NoteOptions]) -> str:
        """Keeps a text, and returns its id. The options are such as `user`, `id`, `layer` and `key`."""
        return str(self._at(now, "remember", {"text": text, **options}))

    def recall(
        self, text: str, k: int | None = None, *, now: int | None = None, **options: Unpack[CueOptions]
    ) -> list[_native.Recalled]:
        """The records that bear most on a text, best first."""
        cue = {"text": text, **options} | ({} if k is None else {"k": k})
        return [_native.Recalled(encode(found)) for found in self._at(now, "recall", cue)]

    def to_bytes(self) -> bytes:
        """Every record, for `Memory.from_bytes`."""
        return self._driver.change(self._driver.native.save_memory, self._persona)

    def _command(self, command: str, now: int | None = None) -> str:
        where = f'"persona": {encode(self._persona)}, "now": {encode(now)}'
        return self._driver.command(f'{{"memory": {{{where}, "command": {command}}}}}')
