"""A model, and what it answers."""

from __future__ import annotations

from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from ._json import encode
from ._native import Request

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from .inputs import ModelSettings, Stop

# Each call of a sync callback takes a thread.
SYNC_CONCURRENCY = 256
# `CO_COROUTINE | CO_ASYNC_GENERATOR`. Importing `inspect` for them would add half to the start-up.
ASYNC_FLAGS = 0x80 | 0x200


class Reply:
    """A model's answer with what it used. Token counts that are left out are estimated, and marked so."""

    def __init__(
        self,
        text: str | None = "",
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        *,
        cached_tokens: int = 0,
        cache_write_tokens: int = 0,
        cost: float | None = None,
        stop: Stop = "end",
        tool_calls: Sequence[Mapping[str, Any]] = (),
        replay: object = None,
    ) -> None:
        """
        Args:
            text: The whole text or, from a generator, its next piece.
            input_tokens: All input, including what was read from or written to a cache.
            output_tokens: All output, including reasoning.
            cached_tokens: The part of the input that was read from a cache.
            cache_write_tokens: The part of the input that was written to a cache.
            cost: What the call really cost, if you know better than the model's prices.
            stop: Why it stopped. Say `length` for a reply that the token limit cut.
            tool_calls: Each has a `name`, `arguments` as JSON text or a dict, and the provider's `id`.
            replay: JSON that comes back with this turn in later requests, such as thinking blocks.
        """
        if not isinstance(text, str | None):
            raise TypeError(f"a Reply's text must be a str, not {type(text).__name__}")
        self.text = text or ""
        self.input_tokens = input_tokens
        self.output_tokens = output_tokens
        self.cached_tokens = cached_tokens
        self.cache_write_tokens = cache_write_tokens
        self.cost = cost
        self.stop = stop
        self.tool_calls = tool_calls
        self.replay = replay

    def details(self) -> dict[str, Any]:
        """All but the text, in the core's form."""
        usage = {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cached_tokens": self.cached_tokens or 0,
            "cache_write_tokens": self.cache_write_tokens or 0,
        }
        details = {"usage": usage, "cost": self.cost, "stop": self.stop, "replay": self.replay}
        if self.tool_calls:
            details["tool_calls"] = [
                {**call, "arguments": encode(call["arguments"])}
                if isinstance(call.get("arguments"), Mapping)
                else call
                for call in self.tool_calls
            ]
        return details

    def _followed_by(self, later: Reply) -> Reply:
        """What two replies of one stream say, but for their text. Counts and cost are running totals."""
        return Reply(
            input_tokens=self.input_tokens if later.input_tokens is None else later.input_tokens,
            output_tokens=self.output_tokens if later.output_tokens is None else later.output_tokens,
            cached_tokens=later.cached_tokens or self.cached_tokens,
            cache_write_tokens=later.cache_write_tokens or self.cache_write_tokens,
            cost=self.cost if later.cost is None else later.cost,
            stop=self.stop if later.stop == "end" else later.stop,
            tool_calls=[
                *self.tool_calls,
                *(new for new in later.tool_calls or () if new not in self.tool_calls),
            ],
            replay=self.replay if later.replay is None else later.replay,
        )

    def __repr__(self) -> str:
        return f"Reply({self.text!r}, input_tokens={self.input_tokens}, output_tokens={self.output_tokens})"


Answer: TypeAlias = str | Reply | Iterator[str | Reply] | AsyncIterable[str | Reply]
Callback: TypeAlias = Callable[[Request], Answer | Awaitable[Answer]]


def is_async(function: object, what: str) -> bool:
    """Whether it can be called on an event loop without blocking it."""
    if not callable(function):
        raise TypeError(f"{what} must be callable, not {type(function).__name__}")
    while isinstance(function, partial):
        function = function.func
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return bool(code and code.co_flags & ASYNC_FLAGS)


class Model:
    """A callback that makes one call to a model, with the model's prices and limits.

    The callback is sync or async, takes a `Request` and returns a `str` or a `Reply`. To stream, it yields
    pieces of text and then, if it knows the usage, a `Reply`. It should not retry: the colony does.
    """

    def __init__(self, callback: Callback, **settings: Unpack[ModelSettings]) -> None:
        """Prices are in dollars per million tokens."""
        sdk = type(callback).__module__.partition(".")[0]
        if sdk in ("openai", "anthropic") and not callable(callback):
            raise TypeError(f'a client needs the name of a model: write `Model.{sdk}(client, "MODEL")`')
        self.callback = callback
        self.is_async = is_async(callback, "a model")
        self.settings = settings
        self.keys: Sequence[str] = ()
        if not self.is_async:
            settings.setdefault("concurrency", SYNC_CONCURRENCY)

    @classmethod
    def openai(
        cls,
        client: Any,
        model: str,
        extra: Mapping[str, Any] | None = None,
        **settings: Unpack[ModelSettings],
    ) -> Model:
        """A model behind an `OpenAI` or `AsyncOpenAI` client. `extra` joins each request's body."""
        from ._adapters.openai import OpenAI

        return OpenAI(client, model, extra or {}).as_model(settings)

    @classmethod
    def anthropic(
        cls,
        client: Any,
        model: str,
        extra: Mapping[str, Any] | None = None,
        **settings: Unpack[ModelSettings],
    ) -> Model:
        """A model behind an `Anthropic` or `AsyncAnthropic` client. `extra` joins each request's body."""
        from ._adapters.anthropic import Anthropic

        return Anthropic(client, model, extra or {}).as_model(settings)

    def __repr__(self) -> str:
        name = getattr(self.callback, "__qualname__", type(self.callback).__name__)
        return f"Model({', '.join([name, *(f'{key}={value!r}' for key, value in self.settings.items())])})"
