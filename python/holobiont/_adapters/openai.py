"""OpenAI's chat completions, and the many servers that copy them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from .._model import Reply
from .._native import Request
from ..errors import Failure
from . import NO_PARAMETERS, Adapter, Json, Reader

if TYPE_CHECKING:
    from ..inputs import Stop

STOPS: dict[str, Stop] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
BREAKS = ("error", "abort", "insufficient_system_resource")
REASONING = ("reasoning_content", "reasoning", "reasoning_details")


class OpenAI(Adapter):
    protocol = "openai"
    # A server that wants the newer name for the token limit says that name in its refusal of the older.
    optional = ("max_completion_tokens", "temperature", "stream_options", "response_format")

    def create(self, request: Request, refused: set[str]) -> Any:
        system = [{"role": "system", "content": request.system}] if request.system else []
        body: Json = {}
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.stream:
            body["stream_options"] = {"include_usage": True}
        if tools := request.tools:
            functions = ({"parameters": NO_PARAMETERS, **tool} for tool in tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        if schema := request.output:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema},
            }
        body = {name: value for name, value in body.items() if name not in refused}
        # Other servers ignore the newer name without a word, and budgets rely on the limit.
        is_renamed = "max_completion_tokens" in refused or self.client.base_url.host == "api.openai.com"
        limit = {"max_completion_tokens" if is_renamed else "max_tokens": request.max_tokens}
        return self.client.chat.completions.create(
            model=self.model,
            messages=system + [self._turn(message) for message in request.messages],
            stream=request.stream,
            extra_body={**body, **self.extra, **self.extras(request), **limit},
        )

    def _turn(self, message: Json) -> Json:
        if native := message.get("native", {}).get(self.protocol):
            return dict(native)
        turn = {"role": message["role"], "content": message["content"]}
        if message["role"] == "tool":
            # The protocol has no flag for a tool that failed.
            content = ("Error: " if message.get("is_error") else "") + message["content"]
            return turn | {"tool_call_id": message["tool_call_id"], "content": content}
        if calls := message.get("tool_calls"):
            replay = self.replayed(message)
            turn |= replay.get("reasoning", {})
            turn["tool_calls"] = [
                {
                    "id": call["id"],
                    "type": "function",
                    "function": {key: call[key] for key in ("name", "arguments")},
                }
                for call in calls
            ]
            for call, signature in zip(turn["tool_calls"], replay.get("extra_content", ()), strict=False):
                call |= {"extra_content": signature} if signature else {}
        return turn

    def reader(self) -> Reader:
        return Completion(self.model)


class Completion(Reader):
    def __init__(self, model: str) -> None:
        self.model = model
        self.text = ""
        self.reasoning: Json = {}
        self.calls: list[Json] = []
        self.counts: Json = {}
        self.finish: str | None = None
        self.is_refusal = False

    def read_whole(self, response: Json) -> None:
        if not response.get("choices"):
            raise ProviderError(response)
        self.text = self._read(response, "message")
        self.finish = self.finish or "stop"

    def read_event(self, event: Json) -> str:
        return self._read(event, "delta")

    def _read(self, body: Json, part: str) -> str:
        self.counts = body.get("usage") or self.counts
        choice = (body.get("choices") or [{}])[0]
        if error := body.get("error") or choice.get("error"):
            raise ProviderError({"error": error})
        self.finish = choice.get("finish_reason") or self.finish
        message = choice.get(part) or {}
        for name in REASONING:
            if isinstance(piece := message.get(name), str | list):
                self.reasoning[name] = self.reasoning[name] + piece if name in self.reasoning else piece
        for fragment in message.get("tool_calls") or ():
            call = self._continued_by(fragment) if part == "delta" else None
            if call is None:
                call = {"index": fragment.get("index"), "id": "", "name": "", "arguments": ""}
                self.calls.append(call)
            function = fragment.get("function") or {}
            arguments = function.get("arguments") or ""
            call["id"] = fragment.get("id") or call["id"]
            call["name"] = function.get("name") or call["name"]
            call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
            call["extra_content"] = fragment.get("extra_content") or call.get("extra_content")
        self.is_refusal |= bool(message.get("refusal"))
        content = message.get("content") or message.get("refusal") or ""
        return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)

    def _continued_by(self, fragment: Json) -> Json | None:
        """The call that a streamed fragment continues. Some servers give every call one index, or none."""
        index, given_id = fragment.get("index"), fragment.get("id")
        call = next((call for call in reversed(self.calls) if call["index"] == index), None)
        if call and call["name"] and (fragment.get("function") or {}).get("name"):
            is_another = given_id != call["id"] if given_id else index is None
            return None if is_another else call
        return call

    def usage(self) -> Reply:
        details = self.counts.get("prompt_tokens_details") or {}
        read, written = self.counts.get("prompt_tokens"), self.counts.get("completion_tokens")
        # Some servers count reasoning in the total alone.
        rest = 0 if read is None else (self.counts.get("total_tokens") or 0) - read
        return Reply(
            input_tokens=read,
            output_tokens=rest if rest > (written or 0) else written,
            cached_tokens=details.get("cached_tokens") or self.counts.get("prompt_cache_hit_tokens") or 0,
            cache_write_tokens=details.get("cache_write_tokens") or 0,
        )

    def reply(self) -> Reply:
        if self.finish is None:
            raise Failure("the stream ended before the reply did", "interrupted")
        if self.finish in BREAKS:
            raise Failure(f"the provider broke off the reply ({self.finish})", "interrupted")
        reply = self.usage()
        reply.text = self.text
        reply.stop = (
            "refusal" if self.is_refusal else STOPS.get(self.finish, "tool_calls" if self.calls else "end")
        )
        if self.calls:
            signatures = [call["extra_content"] for call in self.calls]
            reply.tool_calls = [
                {key: call[key] for key in ("id", "name", "arguments")} for call in self.calls
            ]
            reply.replay = {"model": self.model, "reasoning": self.reasoning, "extra_content": signatures}
        return reply


class ProviderError(Exception):
    """An error that came with status 200, which the SDK lets through."""

    def __init__(self, body: Json) -> None:
        super().__init__(body.get("error") or "the reply has no choices")
        self.body = {"error": self.args[0]}
