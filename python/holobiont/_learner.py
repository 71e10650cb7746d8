"""What a colony and a router have in common."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from . import _native
from ._json import command, rows

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._display import Trails
    from .inputs import Recorded
    from .records import Report

Path: TypeAlias = str | os.PathLike[str]


def read_state(path: Path) -> bytes:
    """Raises `FileNotFoundError` for a missing file, which is how a program knows that it starts afresh."""
    path = os.path.expanduser(path)
    os.stat(path)
    return _native.read_file(path)


def can_pickle(callback: object) -> bool:
    import pickle

    try:
        pickle.dumps(callback)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


class Saved:
    """Has a handle of the facade's, and state to save."""

    def _command(self, command: str) -> str:
        raise NotImplementedError

    def to_bytes(self) -> bytes:
        raise NotImplementedError

    def _do(self, name: str, *argument: object) -> Any:
        return command(self._command, name, *argument)

    def _get(self, record: str, name: str, *argument: object) -> Any:
        from . import _display

        return _display.record(record, self._do(name, *argument))

    def save(self, path: Path) -> None:
        """Writes `to_bytes()` to a file: atomically, and never over a file that holds anything else."""
        _native.save_file(os.path.expanduser(path), self.to_bytes())


class Standalone(Saved):
    """A part whose bytes are all that it needs. Its first base is the native class that reads them."""

    @classmethod
    def load(cls, path: Path, *arguments: Any, **callbacks: Any) -> Self:
        """What `save` wrote. The other arguments are those of `from_bytes`."""
        return cls.from_bytes(read_state(path), *arguments, **callbacks)

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        """What `to_bytes` gave."""
        native: Any = next(base for base in cls.__mro__ if base.__module__ == _native.__name__)
        return cast("Self", native.__new__(cls, saved=saved))

    def __reduce__(self) -> tuple[Any, ...]:
        """With its teacher or its functions, if pickle can carry them."""
        carried = {name: value for name, value in vars(self).items() if can_pickle(value)}
        return self.from_bytes, (self.to_bytes(),), carried

    def __copy__(self) -> Self:
        twin = self.from_bytes(self.to_bytes())
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()


class Learner(Saved):
    def report(self) -> Report:
        """What has been served, and how that compares with the baseline. Print it for a table."""
        from . import _display

        return _display.report(self._do("report"), self._do("report_text"))

    def trails(self) -> Trails:
        """The τ matrices `meta`, `app` and `agent`. Each is a dict of rows, and has `to_pandas()`."""
        from . import _display

        return _display.trails(self._do("trails"))

    def freeze(self, frozen: bool = True) -> None:
        """Stops or resumes exploring and shadow runs. Learning from what is served goes on."""
        self._do("freeze", frozen)

    def warm_start(self, outcomes: Iterable[Recorded]) -> None:
        """Learns from earlier outcomes, as dicts or a data frame. If one is refused, none is learned."""
        self._do("warm_start", rows(outcomes))
