"""LangChain's tools, known by their shape, so that LangChain itself is never imported."""

import inspect
from collections.abc import Collection, Sequence
from typing import Any, Protocol, cast, runtime_checkable

from asgiref.sync import async_to_sync
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.signatures import Signature, faults, find_schema_error, is_given

INJECTED = "InjectedToolArg"
ONE_STRING = "tool_input"  # The argument of a `Tool`, whose own schema describes LangChain's code.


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

    def __init__(self, foreign: LangChainTool) -> None:
        self.foreign, self.name = foreign, foreign.name
        self.description = foreign.description.strip()
        self.is_async = getattr(foreign, "func", True) is None
        self.shape: type[BaseModel] | dict[str, Any] = foreign.tool_call_schema
        fields: dict[str, FieldInfo]
        if isinstance(self.shape, dict):
            fields = _other_parameters(foreign, self.shape.get("properties", ()))
        elif ONE_STRING in foreign.args.keys() - self.shape.model_fields.keys():
            self.shape, fields = {"properties": foreign.args, "required": [ONE_STRING]}, {}
        else:
            fields = foreign.get_input_schema().model_fields
            fields = fields | _other_parameters(foreign, fields)
        whole = self.shape if isinstance(self.shape, dict) else self.shape.model_json_schema()
        self.schema = {"type": "object", "properties": {}} | {
            key: value for key, value in whole.items() if key not in ("title", "description")
        }
        self.hidden = fields.keys() - self.schema["properties"].keys()
        self.needs = {}
        for name, field in fields.items():
            if is_given(field.metadata):
                raise TypeError(f"{self.name} is LangChain's: mark its {name} with {INJECTED}.")
            if field.is_required() and _is_injected(field.metadata):
                self.needs[name] = cast(type, field.annotation)

    def bind(self, call: ToolCall, given: Sequence[object]) -> dict[str, Any]:
        if call.malformed is not None:
            return super().bind(call, given)
        # LangChain would take an injected argument from the model too.
        arguments = {key: value for key, value in call.arguments.items() if key not in self.hidden}
        if fault := self._fault(arguments):
            raise self._bad_arguments(call, fault)
        return {"call_id": call.id, "arguments": arguments | self.fill(given)}

    def call(self, call_id: str, arguments: dict[str, Any]) -> Any:
        invoke = async_to_sync(self.foreign.ainvoke) if self.is_async else self.foreign.invoke
        said = invoke({"type": "tool_call", "name": self.name, "id": call_id, "args": arguments})
        if said.status == "error":
            raise ToolError(str(said.content))
        return said.content

    def _fault(self, arguments: dict[str, Any]) -> str | None:
        if isinstance(self.shape, dict):
            found = find_schema_error(self.schema, arguments)
            return found.message[:500] if found else None
        try:
            self.shape.model_validate(arguments)
        except ValidationError as error:
            return faults(error)
        return None


def _other_parameters(foreign: Any, known: Collection[str]) -> dict[str, FieldInfo]:
    """Those that only its function has, as when it was given an `args_schema`."""
    function = getattr(foreign, "func", None) or getattr(foreign, "coroutine", None) or foreign._run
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


def _is_injected(marks: Sequence[object]) -> bool:
    """By the application. A call's id is marked by a subclass, and LangChain fills that."""
    kinds = (mark if isinstance(mark, type) else type(mark) for mark in marks)
    names = {base.__name__ for kind in kinds for base in kind.__mro__}
    return INJECTED in names and "InjectedToolCallId" not in names
