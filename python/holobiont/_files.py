"""The files that people write, which the command reads too."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from . import _native
from ._json import command, rows
from ._learner import Path

Files: TypeAlias = Path | Iterable[Path]


def split(given: Any) -> tuple[list[Any], list[str]]:
    """The entries of a list, or else the paths in it. One on its own is a list of one."""
    entries: list[Any] = [given] if isinstance(given, str | os.PathLike | Mapping) else rows(given)
    if all(isinstance(entry, str | os.PathLike) for entry in entries):
        return [], [os.path.expanduser(path) for path in entries]
    return entries, []


def note_all(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)


def read_named(config: dict[str, Any]) -> None:
    """Where a colony's `cards` or `personas` are paths, puts what those hold in their place."""
    if "cards" in config:
        config["cards"], paths = split(config["cards"])
        if paths:
            read = command(_native.command, "read_cards", paths)
            note_all(read["notes"])
            config["cards"], own = read["cards"], config.get("knowledge", {})
            if read["synonyms"]:
                config["knowledge"] = {**own, "synonyms": {**read["synonyms"], **own.get("synonyms", {})}}
    if "personas" in config:
        config["personas"], paths = split(config["personas"])
        for path in paths:
            config["personas"] += command(_native.command, "read_personas", path)
