"""Anthropic's messages."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from .._model import Reply
from .._native import Request
from ..errors import Failure
from . import NO_PARAMETERS, Adapter, Json, Reader

if TYPE_CHECKING:
    from ..inputs import Stop

STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
    "tool_use": "tool_calls",
}


class Anthropic(Adapter):
    protocol = "anthropic"
    optional = ("temperature", "output_config")

    def create(self, request: Request, refused: set[str]) -> Any:
        body: Json = dict(self.extra)
        if request.system.strip():
            body["system"] = request.system
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if tools := request.tools:
            body["tools"] = [
                {
                    "name": tool["name"],
                    "description": tool["description"],
                    "input_schema": tool.get("parameters", NO_PARAMETERS),
                }
                for tool in tools
            ]
        if schema := request.output:
            shape = {"format": {"type": "json_schema", "schema": schema}}
            body["output_config"] = body.get("output_config", {}) | shape
        body |= self.extras(request)
        return self.client.messages.create(
            model=self.model,
            max_tokens=request.max_tokens,
            messages=self._turns(request.messages),
            stream=request.stream,
            extra_body={name: value for name, value in body.items() if name not in {*refused, "max_tokens"}},
            # With none given, the SDK refuses a high token limit unless it streams.
            timeout=self.client.timeout,
        )

    def _turns(self, messages: list[Json]) -> list[Json]:
        """Joins neighbours of one role, since all the results of a round of tools must be in one turn."""
        turns: list[Json] = []
        for message in messages:
            role, blocks = "assistant" if message["role"] == "assistant" else "user", self._blocks(message)
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            elif blocks:
                turns.append({"role": role, "content": blocks})
        return turns

    def _blocks(self, message: Json) -> list[Json]:
        if native := message.get("native", {}).get(self.protocol):
            return list(native)
        if message["role"] == "tool":
            result = {"content": message["content"], "is_error": message.get("is_error", False)}
            return [{"type": "tool_result", "tool_use_id": message["tool_call_id"], **result}]
        if replayed := self.replayed(message).get("content"):
            return list(replayed)
        # A blank text block is refused.
        text = [{"type": "text", "text": message["content"]}] if message["content"].strip() else []
        return text + [
            {"type": "tool_use", "id": call["id"], "name": call["name"], "input": _parse(call["arguments"])}
            for call in message.get("tool_calls", ())
        ]

    def reader(self) -> Reader:
        return Message(self.model)


def _parse(arguments: str) -> Json:
    """The colony tells the model of arguments that are no object; its history must still hold one."""
    try:
        value = json.loads(arguments)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


class Message(Reader):
    def __init__(self, model: str) -> None:
        self.model = model
        self.text = ""
        self.blocks: dict[int, Json] = {}
        self.counts: dict[str, int] = {}
        self.stop: str | None = None

    def read_whole(self, response: Json) -> None:
        if response.get("error"):
            raise Failure(f"the provider failed: {response['error']}", "unavailable")
        self.blocks = dict(enumerate(response.get("content") or ()))
        self.text = "".join(block["text"] for block in self.blocks.values() if block["type"] == "text")
        self.stop = response.get("stop_reason") or "end_turn"
        self._count(response)

    def read_event(self, event: Json) -> str:
        delta = event.get("delta") or {}
        self._count(event.get("message") or event)
        self.stop = delta.get("stop_reason") or self.stop
        if event["type"] == "content_block_start":
            self.blocks[event["index"]] = delta = event["content_block"]
        elif event["type"] == "content_block_delta":
            block = self.blocks.setdefault(event["index"], {"type": "text"})
            for name in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                block[name] = (block.get(name) or "") + delta[name]
        return str(delta.get("text") or "")

    def _count(self, holder: Json) -> None:
        # Counts are running totals, so each replaces the last.
        self.counts |= {
            name: count for name, count in (holder.get("usage") or {}).items() if count is not None
        }

    def usage(self) -> Reply:
        fresh = self.counts.get("input_tokens")
        read, written = (self.counts.get(f"cache_{use}_input_tokens", 0) for use in ("read", "creation"))
        return Reply(
            input_tokens=None if fresh is None else fresh + read + written,
            # Until the end, this count is the opening event's, and far too low.
            output_tokens=self.counts.get("output_tokens") if self.stop else None,
            cached_tokens=read,
            cache_write_tokens=written,
        )

    def reply(self) -> Reply:
        if self.stop is None:
            raise Failure("the stream ended before the reply did", "interrupted")
        if self.stop == "schema_enforcement_failed":
            raise Failure("the provider could not keep the reply to its schema", "interrupted")
        reply, calls = self.usage(), []
        for block in self.blocks.values():
            if written := block.pop("partial_json", None):
                block["input"] = _parse(written)
            if block["type"] == "tool_use":
                calls.append(
                    {"id": block["id"], "name": block["name"], "arguments": written or block["input"]}
                )
        reply.text, reply.stop, reply.tool_calls = self.text, STOPS.get(self.stop, "end"), calls
        if calls:
            blocks = self.blocks.values()
            kept = [block for block in blocks if block["type"] != "text" or block.get("text", "").strip()]
            reply.replay = {"model": self.model, "content": kept}
        return reply
