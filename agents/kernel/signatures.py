"""A function's signature as a JSON schema, and a model's arguments checked against it."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar, get_args, get_type_hints
from weakref import WeakKeyDictionary

import docstring_parser
from jsonschema import Draft202012Validator, exceptions
from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from referencing import Registry

from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall

T = TypeVar("T")
_GIVEN = object()

Given = Annotated[T, _GIVEN]
"""Marks a parameter that the application fills, by type, and that the model never sees."""


class _SchemaWithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        docstring = docstring_parser.parse(inspect.getdoc(function) or "")
        notes = {note.arg_name: note.description for note in docstring.params}
        hints = get_type_hints(function, include_extras=True)
        self.name = function.__name__
        self.description = (docstring.description or "").strip()
        self.needs: dict[str, type] = {}
        fields: dict[str, Any] = {}
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"{function.__name__}: a model cannot fill {parameter} by name.")
            if name not in hints:
                raise TypeError(f"{function.__name__}: the parameter {name} needs a type hint.")
            if is_given(getattr(hints[name], "__metadata__", ())):
                self.needs[name] = get_args(hints[name])[0]
                continue
            about = (
                Field(alias=name, description=notes[name]) if name in notes else Field(alias=name)
            )
            default = ... if parameter.default is parameter.empty else parameter.default
            # Aliased, so that a parameter may have a name that pydantic reserves, such as `json`.
            fields[f"field_{name}"] = (Annotated[hints[name], about], default)
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        self.model = create_model(function.__name__, __config__=config, **fields)
        self.schema = self.model.model_json_schema(schema_generator=_SchemaWithoutTitles)
        del self.schema["title"]

    def bind(self, call: ToolCall, given: Sequence[object]) -> dict[str, Any]:
        """The function's keyword arguments, or a `ToolError` that says what to correct."""
        if call.malformed is not None:
            raise ToolError(
                f"The arguments of {call.name} were not a JSON object: {call.malformed[:200]!r}. "
                "Call it again with valid JSON.",
                display="The arguments could not be read.",
            )
        try:
            values = self.model.model_validate(call.arguments)
        except ValidationError as error:
            raise self._bad_arguments(call, faults(error)) from error
        arguments = {name.removeprefix("field_"): value for name, value in values}
        return arguments | self.fill(given)

    def fill(self, given: Sequence[object]) -> dict[str, object]:
        filled = {}
        for name, kind in self.needs.items():
            filled[name] = next((value for value in given if isinstance(value, kind)), None)
            if filled[name] is None:
                raise TypeError(f"{self.name} needs a {kind.__name__} in `given`.")
        return filled

    def _bad_arguments(self, call: ToolCall, problem: str) -> ToolError:
        accepted = ", ".join(self.schema["properties"]) or "no arguments"
        return ToolError(f"Bad arguments for {call.name}. {problem}. It takes: {accepted}.")


_METHOD_SIGNATURES: WeakKeyDictionary[Callable[..., Any], Signature] = WeakKeyDictionary()


def signature_of(function: Callable[..., Any]) -> Signature:
    """Cached for methods: capabilities make tools of them on every turn, and pydantic is slow."""
    if not inspect.ismethod(function):
        return Signature(function)
    if function.__func__ not in _METHOD_SIGNATURES:
        _METHOD_SIGNATURES[function.__func__] = Signature(function)
    return _METHOD_SIGNATURES[function.__func__]


def is_given(metadata: Sequence[object]) -> bool:
    return _GIVEN in metadata


def find_schema_error(schema: dict[str, Any], value: object) -> exceptions.ValidationError | None:
    # An empty registry, because the default one fetches any address that a `$ref` names.
    validator = Draft202012Validator(schema, registry=Registry())
    return exceptions.best_match(validator.iter_errors(value))


def faults(error: ValidationError) -> str:
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
        for fault in error.errors()
    )
