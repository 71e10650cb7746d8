"""A file of model calls, so that a measurement never pays for one twice."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from ._work import Call

if TYPE_CHECKING:
    from ._model import Model
    from ._native import Request
    from ._run import Run

SENT = ("model", "role", "system", "messages", "max_tokens", "temperature", "seed", "output", "tools")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()[:32]


def version(model: Model) -> object:
    """What tells a model from another of the same name."""
    from ._adapters import Adapter

    adapter = getattr(model.callback, "__self__", None)
    if isinstance(adapter, Adapter):
        return {"model": adapter.model, "settings": digest([str(adapter.client.base_url), adapter.extra])}
    # A digest, since one of the strings may be a key.
    strings = list(_strings(model.callback, set()))
    variables = [os.environ.get(name) for name in strings if _names_model(name)]
    return {"strings": digest(strings + variables)}


def _strings(callback: Any, seen: set[int]) -> Iterator[str]:
    """Those that it holds or names, among which its provider's model and its prompts are likely to be.

    It follows the functions that it holds, or names in its own module. Of a dict or an object it takes only
    what is called a model, since the rest may change from run to run.
    """
    seen.add(id(callback))
    values: list[object] = []
    while isinstance(callback, partial):
        values += [*callback.args, *callback.keywords.values()]
        callback = callback.func
    owner = getattr(callback, "__self__", callback)
    function = callback if hasattr(callback, "__code__") else type(callback).__call__
    if code := getattr(function, "__code__", None):
        values += [code, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                values.append(cell.cell_contents)
    for value in values:
        if isinstance(value, CodeType):
            scope = function.__globals__ | getattr(owner, "__dict__", {})
            named = map(scope.get, value.co_names)
            values += value.co_consts
            values += [
                it for it in named if getattr(it, "__globals__", function.__globals__) is function.__globals__
            ]
        elif isinstance(value, str):
            yield value
        elif isinstance(value, FunctionType | partial):
            if id(value) not in seen:
                yield from _strings(value, seen)
        else:
            fields = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
            yield from (it for name, it in fields.items() if isinstance(it, str) and _names_model(name))


def _names_model(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and "model" in name.lower()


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
