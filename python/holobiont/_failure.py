"""What an exception says about a failed call. The core decides what follows from it.

No SDK is imported: their exceptions are recognised by their attributes and the names of their classes.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .errors import Failure

# A shorter one is a placeholder for a server that needs none, and would match ordinary words.
SHORTEST_KEY = 8

NEVER_CONNECTED = {"ConnectTimeout", "PoolTimeout"}
TIMED_OUT = {"TimeoutError", "APITimeoutError", "TimeoutException", "Timeout"}
DISCONNECTED = {
    "ConnectionError",
    "APIConnectionError",
    "TransportError",
    "ClientConnectionError",
    "URLError",
}


def describe(error: BaseException, keys: Iterable[str] = ()) -> str:
    """The exception as text, without `keys` or any key that is in the environment."""
    text = type(error).__name__
    with suppress(Exception):
        text += f": {error}" if str(error) else ""
    return without_keys(text, keys)


def without_keys(text: str, keys: Iterable[str]) -> str:
    for key in (*keys, *_keys_in_environment()):
        if len(key) >= SHORTEST_KEY:
            text = text.replace(key, "[key]")
    return text


def report(error: Exception, keys: Iterable[str], has_streamed: bool) -> dict[str, Any]:
    """The facade's `FailureReport`."""
    known: dict[str, Any] = {"message": describe(error), "secrets": [*keys, *_keys_in_environment()]}
    with suppress(Exception):
        sent: Any = getattr(error, "request", None)
        known["secrets"] += [
            sent.headers.get(name, "").split(" ")[-1] for name in ("authorization", "x-api-key")
        ]
    names = {cls.__name__ for cause in (error, error.__cause__) for cls in type(cause).__mro__}
    if isinstance(error, Failure):
        known |= {"message": str(error), "kind": error.kind, "retry_after_ms": error.retry_after_ms}
    elif http := _response(error):
        known["http"] = http
    elif names & TIMED_OUT and not names & NEVER_CONNECTED:
        known["kind"] = "timeout"
    elif names & (DISCONNECTED | NEVER_CONNECTED):
        known["kind"] = "interrupted" if has_streamed else "unavailable"
    return known


def _response(error: Exception) -> dict[str, Any] | None:
    response = _attribute(error, "response")
    body = _attribute(error, "body") or _attribute(response, "text") or ""
    places = [(error, "status_code"), (response, "status_code"), (error, "status")]
    statuses = [_attribute(owner, name) for owner, name in places]
    if isinstance(body, dict):
        # An error event inside a stream has no status of its own.
        statuses.append(200)
    status = next((code for code in statuses if isinstance(code, int) and 200 <= code < 600), None)
    if status is None:
        return None
    headers = {}
    with suppress(Exception):
        received = _attribute(response, "headers") or _attribute(error, "headers")
        headers = {str(name): str(value) for name, value in received.items()}
    if isinstance(body, bytes):
        body = body.decode(errors="replace")
    text = body if isinstance(body, str) else json.dumps(body, default=str)
    return {"status": status, "headers": headers, "body": text}


def _attribute(owner: object, name: str) -> Any:
    # Properties raise, for one, when a streamed body has not been read.
    with suppress(Exception):
        return getattr(owner, name)


def _keys_in_environment() -> list[str]:
    return [value for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN", "_SECRET"))]
