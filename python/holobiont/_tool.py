"""Functions that a model may ask for."""

from __future__ import annotations

import types
import typing
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ._model import is_async
from .errors import for_code

if TYPE_CHECKING:
    from inspect import Signature

JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
    list: "array",
    dict: "object",
}


class Tool:
    """A sync or async function for a model to call. It needs wrapping only to change what the model reads.

    What it returns goes to the model as text or JSON. So does an exception. The model neither sees nor
    sets an argument that `functools.partial` has bound.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        """Left out, these come from the function's name, docstring and annotations."""
        import inspect

        self.is_async = is_async(function, "a tool")
        inner, bound = function, set[str]()
        while isinstance(inner, partial):
            bound.update(inner.keywords)
            inner = inner.func
        self._bound = bound
        self.name = name or str(getattr(function, "__name__", "") or getattr(inner, "__name__", ""))
        if self.name in ("", "<lambda>"):
            raise for_code("invalid_task", "this tool has no name: give it as `Tool(function, name=...)`")
        self.description = description or inspect.getdoc(inner) or ""
        self.function = function
        if parameters is None:
            whole = inspect.signature(function, eval_str=True)
            signature = whole.replace(
                parameters=[each for each in whole.parameters.values() if each.name not in bound]
            )
            parameters = _plain_parameters(signature)
            if parameters is None:
                import pydantic

                if inner is not function:
                    function = _declared_as(signature, function, inner.__module__)
                parameters = pydantic.TypeAdapter(typing.cast(Any, function)).json_schema()
                self.function = pydantic.validate_call(function)
        self.parameters = parameters

    def invoke(self, arguments: Mapping[str, Any]) -> Any:
        return self.function(**{name: value for name, value in arguments.items() if name not in self._bound})

    def __repr__(self) -> str:
        return f"Tool({self.name})"


def _declared_as(signature: Signature, function: Callable[..., Any], module: str) -> Callable[..., Any]:
    """Hides the bound arguments from pydantic, which need not know their types."""

    def tool(*arguments: Any, **named: Any) -> Any:
        return function(*arguments, **named)

    typing.cast(Any, tool).__signature__ = signature
    tool.__module__ = module
    tool.__annotations__ = {
        name: each.annotation
        for name, each in signature.parameters.items()
        if each.annotation is not each.empty
    }
    return tool


def _plain_parameters(signature: Signature) -> dict[str, Any] | None:
    """The schema of its arguments, unless one is more than JSON and so needs pydantic to be built."""
    parameters = signature.parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    try:
        properties = {
            each.name: {} if each.annotation is each.empty else _schema(each.annotation) for each in named
        }
    except KeyError:
        return None
    required = [each.name for each in named if each.default is each.empty]
    return {"type": "object", "properties": properties, "required": required}


def _schema(annotation: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is Any:
        return {}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_schema(each) for each in arguments]}
    schema: dict[str, Any] = {"type": JSON_TYPES[origin or annotation]}
    if origin is list or annotation is list:
        schema["items"] = _schema(arguments[0]) if arguments else {}
    elif arguments:
        schema["additionalProperties"] = _schema(arguments[-1])
    return schema
