"""Adapts LangChain's tools. They are duck-typed, so that LangChain itself is never imported."""

import inspect
from collections.abc import Collection, Sequence
from typing import Any, Protocol, cast, runtime_checkable

from asgiref.sync import async_to_sync
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.signatures import Signature, faults, find_schema_error, is_given

_INJECTED = "InjectedToolArg"
_STRING_ARGUMENT = "tool_input"  # Of a plain `Tool`, whose schema describes LangChain's code.


@runtime_checkable
class LangChainTool(Protocol):
    name: str
    description: str

    @property
    def args(self) -> dict[str, Any]: ...

    @property
    def tool_call_schema(self) -> Any: ...

    def get_input_schema(self) -> Any: ...

    def invoke(self, input: Any) -> Any: ...

    async def ainvoke(self, input: Any) -> Any: ...


class LangChainSignature(Signature):
    """An `InjectedToolArg` with no default is filled as a `Given` parameter is."""

    def __init__(self, wrapped: LangChainTool) -> None:
        self.wrapped, self.name = wrapped, wrapped.name
        self.description = wrapped.description.strip()
        self.is_async = getattr(wrapped, "func", True) is None
        self.shape: type[BaseModel] | dict[str, Any] = wrapped.tool_call_schema
        fields: dict[str, FieldInfo]
        if isinstance(self.shape, dict):
            fields = _other_parameters(wrapped, self.shape.get("properties", ()))
        elif _STRING_ARGUMENT in wrapped.args.keys() - self.shape.model_fields.keys():
            self.shape, fields = {"properties": wrapped.args, "required": [_STRING_ARGUMENT]}, {}
        else:
            fields = wrapped.get_input_schema().model_fields
            fields = fields | _other_parameters(wrapped, fields)
        whole = self.shape if isinstance(self.shape, dict) else self.shape.model_json_schema()
        self.schema = {"type": "object", "properties": {}} | {
            key: value for key, value in whole.items() if key not in ("title", "description")
        }
        self.hidden = fields.keys() - self.schema["properties"].keys()
        self.needs = {}
        for name, field in fields.items():
            if is_given(field.metadata):
                raise TypeError(f"{self.name} is LangChain's: mark its {name} with {_INJECTED}.")
            if field.is_required() and _is_injected(field.metadata):
                self.needs[name] = cast(type, field.annotation)

    def bind(self, call: ToolCall, given: Sequence[object]) -> dict[str, Any]:
        if call.malformed is not None:
            return super().bind(call, given)
        # LangChain would take an injected argument from the model too.
        arguments = {key: value for key, value in call.arguments.items() if key not in self.hidden}
        if problem := self._validation_error(arguments):
            raise self._bad_arguments(call, problem)
        return {"call_id": call.id, "arguments": arguments | self.fill(given)}

    def call(self, call_id: str, arguments: dict[str, Any]) -> Any:
        invoke = async_to_sync(self.wrapped.ainvoke) if self.is_async else self.wrapped.invoke
        message = invoke({"type": "tool_call", "name": self.name, "id": call_id, "args": arguments})
        if message.status == "error":
            raise ToolError(str(message.content))
        return message.content

    def _validation_error(self, arguments: dict[str, Any]) -> str | None:
        if isinstance(self.shape, dict):
            found = find_schema_error(self.schema, arguments)
            return found.message[:500] if found else None
        try:
            self.shape.model_validate(arguments)
        except ValidationError as error:
            return faults(error)
        return None


def _other_parameters(wrapped: Any, known: Collection[str]) -> dict[str, FieldInfo]:
    """Parameters that the function has and its schema lacks, as with an explicit `args_schema`."""
    function = getattr(wrapped, "func", None) or getattr(wrapped, "coroutine", None) or wrapped._run
    fields = {}
    for name, each in inspect.signature(function).parameters.items():
        if name in known or each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            continue
        if each.default is each.empty:
            hint = inspect.signature(function, eval_str=True).parameters[name].annotation
            fields[name] = FieldInfo.from_annotation(hint)
        else:  # Its hint is left unread, as it may name what only a type checker imports.
            fields[name] = FieldInfo(default=each.default)
    return fields


def _is_injected(metadata: Sequence[object]) -> bool:
    """Whether the application fills it. LangChain fills a call's id, which a subclass marks."""
    kinds = (mark if isinstance(mark, type) else type(mark) for mark in metadata)
    names = {base.__name__ for kind in kinds for base in kind.__mro__}
    return _INJECTED in names and "InjectedToolCallId" not in names
