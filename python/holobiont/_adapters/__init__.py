"""Models made of the providers' own clients. Neither SDK is imported: the user brings the client."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .._model import Model, Reply, is_async
from .._native import Request

if TYPE_CHECKING:
    from ..inputs import ModelSettings

Json = dict[str, Any]

NO_PARAMETERS = {"type": "object", "properties": {}}
# Budgets and parsing rely on these, so no extras replace them.
OWN_FIELDS = (
    "model",
    "messages",
    "system",
    "stream",
    "stream_options",
    "max_tokens",
    "max_completion_tokens",
    "n",
)


class Reader:
    """Gathers one reply, whole or from its events."""

    def read_whole(self, response: Json) -> None:
        raise NotImplementedError

    def read_event(self, event: Json) -> str:
        """Returns the text that it adds."""
        raise NotImplementedError

    def usage(self) -> Reply:
        """A reply that holds only what has been used so far."""
        raise NotImplementedError

    def reply(self) -> Reply:
        raise NotImplementedError


class Adapter:
    """Makes the calls of a sync or an async client. Subclasses know the protocol."""

    # Parameters that a request can do without, if the model refuses them.
    optional: tuple[str, ...]
    protocol: str

    def __init__(self, client: Any, model: str, extra: Mapping[str, Any]) -> None:
        # The colony retries, and attempts would multiply.
        self.client = client.with_options(max_retries=0)
        self.model = model
        self.extra = extra
        self.refused: set[str] = set()

    def as_model(self, settings: ModelSettings) -> Model:
        settings.setdefault("protocol", self.protocol)
        model = Model(self.acall if is_async(self.client.post, "the client") else self.call, **settings)
        keys = (getattr(self.client, name, None) for name in ("api_key", "auth_token"))
        model.keys = [key for key in keys if isinstance(key, str)]
        return model

    def create(self, request: Request, refused: set[str]) -> Any:
        """Sends the request, without the parameters in `refused`."""
        raise NotImplementedError

    def reader(self) -> Reader:
        raise NotImplementedError

    def call(self, request: Request) -> Iterator[str | Reply]:
        refused, reader = set(self.refused), self.reader()
        while True:
            try:
                response = self.create(request, refused)
                break
            except Exception as error:
                self._do_without(error, refused)
        if request.stream:
            with response:
                for event in response:
                    yield reader.read_event(_plain(event))
                    yield reader.usage()
        else:
            reader.read_whole(_plain(response))
        yield reader.reply()

    async def acall(self, request: Request) -> AsyncIterator[str | Reply]:
        refused, reader = set(self.refused), self.reader()
        while True:
            try:
                response = await self.create(request, refused)
                break
            except Exception as error:
                self._do_without(error, refused)
        if request.stream:
            async with response:
                async for event in response:
                    yield reader.read_event(_plain(event))
                    yield reader.usage()
        else:
            reader.read_whole(_plain(response))
        yield reader.reply()

    def _do_without(self, error: Exception, refused: set[str]) -> None:
        """Adds the parameter that `error` complains of to `refused`, or raises it."""
        complaint = str(error).lower()
        blamed = next((name for name in self.optional if name in complaint and name not in refused), None)
        if getattr(error, "status_code", None) not in (400, 422) or blamed is None:
            raise error
        # Some servers name both limits when either is too large, and others ignore the newer one.
        if blamed == "max_completion_tokens" and "support" not in complaint:
            raise error
        refused.add(blamed)
        # Otherwise the fault may lie in this task's value for it.
        if "support" in complaint and "schema" not in complaint.replace("json_schema", ""):
            self.refused.add(blamed)

    def extras(self, request: Request) -> Json:
        """The fields that the task's extras add to a request."""
        fields = (request.extras or {}).get("fields", {}).get(self.protocol, {})
        return {name: value for name, value in fields.items() if name not in OWN_FIELDS}

    def replayed(self, message: Json) -> Json:
        """What this model asked to have sent back with a turn of its own."""
        replay = message.get("replay")
        return replay if isinstance(replay, dict) and replay.get("model") == self.model else {}

    def __reduce__(self) -> Any:
        raise TypeError("a client holds a key, so it is never pickled")


def _plain(response: Any) -> Json:
    if not hasattr(response, "to_dict"):
        raise TypeError(f"the server did not answer in JSON: {str(response)[:200]!r}")
    return dict(response.to_dict(warnings=False))
