"""The files that people write, which the command reads too."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from typing import Any, TypeAlias

from ._json import rows
from ._learner import Path

Files: TypeAlias = Path | Iterable[Path]


def split(given: Any) -> tuple[list[Any], list[str]]:
    """The entries of a list, or else the paths in it."""
    entries = [given] if isinstance(given, str | os.PathLike) else rows(given)
    if all(isinstance(entry, str | os.PathLike) for entry in entries):
        return [], [os.path.expanduser(path) for path in entries]
    return entries, []


def note_all(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
