"""A file of model calls, so that a measurement never pays for one twice."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any

from ._work import Call

if TYPE_CHECKING:
    from ._model import Model
    from ._native import Request
    from ._run import Run

SENT = ("model", "role", "system", "messages", "max_tokens", "temperature", "seed", "output")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def version(model: Model) -> object:
    """What tells a model from another of the same name."""
    from ._adapters import Adapter

    adapter = getattr(model.callback, "__self__", None)
    if isinstance(adapter, Adapter):
        return {"model": adapter.model, "settings": digest([str(adapter.client.base_url), adapter.extra])}
    # A digest, since one of the strings may be a key.
    return {"strings": digest(list(_strings(model.callback)))}


def _strings(callback: Any) -> Iterator[str]:
    """Those that it holds or names, among which its provider's model and its prompts are likely to be."""
    values: list[object] = []
    while isinstance(callback, partial):
        values += [*callback.args, *callback.keywords.values()]
        callback = callback.func
    owner = getattr(callback, "__self__", callback)
    function = callback if hasattr(callback, "__code__") else type(callback).__call__
    if code := getattr(function, "__code__", None):
        values += [code, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        values += [cell.cell_contents for cell in function.__closure__ or ()]
    for value in values:
        if isinstance(value, CodeType):
            scope = function.__globals__ | getattr(owner, "__dict__", {})
            values += [*value.co_consts, *filter(_is_text, map(scope.get, value.co_names))]
        elif isinstance(value, str):
            yield value


def _is_text(value: object) -> bool:
    return isinstance(value, str)


class SavedCalls:
    """Each line has a call's request, its model's version and its reply. The driver's lock guards it."""

    def __init__(self, path: Path, models: dict[str, Model]) -> None:
        self.versions = {name: version(model) for name, model in models.items()}
        self.replies: dict[str, tuple[str, str | None]] = {}
        self.fault: OSError | None = None
        self.file = path.open("a+b", buffering=0)
        written = path.read_bytes()
        for line in written.splitlines():
            try:
                call = json.loads(line)
                self.replies.setdefault(call["key"], (call["text"], call["details"]))
            except (ValueError, KeyError):
                continue  # A crash cut it short, and the call is made again.
        if written and not written.endswith(b"\n"):
            self.file.write(b"\n")

    def keep(self, call: dict[str, Any], text: str, details: str | None) -> None:
        self.replies[call["key"]] = (text, details)
        try:
            self.file.write(json.dumps(call | {"text": text, "details": details}).encode() + b"\n")
        except OSError as fault:
            self.fault = fault


class SavedCall(Call):
    """Takes the saved reply if there is one, and otherwise saves the callback's."""

    __slots__ = ("call", "pieces", "saved")

    def __init__(self, saved: SavedCalls, run: Run, number: int, request: Request) -> None:
        super().__init__(run, number, request)
        call = {"version": saved.versions[self.name], "request": {key: getattr(request, key) for key in SENT}}
        self.saved = saved
        self.call: dict[str, Any] = {"key": digest(call), **call}
        self.pieces: list[str] = []
        if self.call["key"] in saved.replies:
            self.function, self.is_async = lambda _: "", False

    def _give_piece(self, piece: str) -> None:
        self.pieces.append(piece)

    def give(self, answer: tuple[str, str | None]) -> None:
        if self.call["key"] not in self.saved.replies:
            self.saved.keep(self.call, answer[0] or "".join(self.pieces), answer[1])
        super().give(self.saved.replies[self.call["key"]])
