"""LangChain's tools, known by their shape, so that LangChain itself is never imported."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from asgiref.sync import async_to_sync
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import BaseModel, ValidationError
from referencing import Registry

from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.signatures import Signature, faults


@runtime_checkable
class LangChainTool(Protocol):
    name: str
    description: str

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
        is_plain = isinstance(self.shape, dict)
        whole = self.shape if isinstance(self.shape, dict) else self.shape.model_json_schema()
        self.schema = {"type": "object", "properties": {}} | {
            key: value for key, value in whole.items() if key not in ("title", "description")
        }
        fields = {} if is_plain else foreign.get_input_schema().model_fields
        self.hidden = set() if is_plain else fields.keys() - foreign.tool_call_schema.model_fields
        self.needs = {
            name: field.annotation
            for name, field in fields.items()
            if name in self.hidden and field.is_required() and not _takes_call_id(field.metadata)
        }

    def bind(self, call: ToolCall, given: Sequence[object]) -> dict[str, Any]:
        if call.malformed is not None:
            return super().bind(call, given)
        # LangChain would take an injected argument from the model too.
        arguments = {key: value for key, value in call.arguments.items() if key not in self.hidden}
        if fault := self._fault(arguments):
            accepted = ", ".join(self.schema["properties"]) or "no arguments"
            raise ToolError(f"Bad arguments for {call.name}. {fault}. It takes: {accepted}.")
        return {"call_id": call.id, "arguments": arguments | self.fill(given)}

    def call(self, call_id: str, arguments: dict[str, Any]) -> Any:
        invoke = async_to_sync(self.foreign.ainvoke) if self.is_async else self.foreign.invoke
        said = invoke({"type": "tool_call", "name": self.name, "id": call_id, "args": arguments})
        if said.status == "error":
            raise ToolError(str(said.content))
        return said.content

    def _fault(self, arguments: dict[str, Any]) -> str | None:
        if isinstance(self.shape, dict):
            # An empty registry, because the default one fetches any address that a `$ref` names.
            validator = Draft202012Validator(self.schema, registry=Registry())
            found = best_match(validator.iter_errors(arguments))
            return found.message[:500] if found else None
        try:
            self.shape.model_validate(arguments)
        except ValidationError as error:
            return faults(error)
        return None


def _takes_call_id(marks: Sequence[object]) -> bool:
    kinds = (mark if isinstance(mark, type) else type(mark) for mark in marks)
    return any(kind.__name__ == "InjectedToolCallId" for kind in kinds)
