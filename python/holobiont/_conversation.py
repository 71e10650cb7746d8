"""A task's messages, from the forms in which OpenAI's and Anthropic's clients have them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._json import as_fields, encode
from ._native import Conversation
from .errors import for_code


def take_conversation(options: dict[str, Any]) -> tuple[list[Any], Conversation]:
    """Takes `messages` out of a task's options, and adds the system messages among them to its `system`."""
    messages = list(options.pop("messages") or ())
    prompts = {-1: _as_text(options.get("system"), "system")}

    def other(turn: Any, place: int) -> str | None:
        turn = messages[place] = as_fields(turn)
        if isinstance(turn, Mapping):
            content = turn.get("content")
            if content is not None and not isinstance(content, str):
                turn = messages[place] = {**turn, "content": _as_text(content, f"messages[{place}].content")}
            if turn.get("role") in ("system", "developer"):
                prompts[place] = turn.get("content")
                return None
        return encode(turn, "invalid_task", f"messages[{place}]")

    turns = Conversation(messages, other)
    if len(prompts) > 1:
        messages = [turn for place, turn in enumerate(messages) if place not in prompts]
    options["system"] = "\n\n".join(filter(None, prompts.values())) or None
    return messages, turns


def _as_text(content: object, field: str) -> str | None:
    """Joins content that is a list of text parts, as OpenAI's and Anthropic's formats allow."""
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list | tuple) and all(
        isinstance(part, Mapping) and isinstance(part.get("text"), str) for part in content
    ):
        return "\n".join(part["text"] for part in content)
    raise for_code("invalid_task", f"`{field}`: expected a str or a list of text parts")
