"""A function's signature as a JSON schema, and a model's arguments checked against it."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated, Any, TypeVar, get_args, get_type_hints
from weakref import WeakKeyDictionary

import docstring_parser
from jsonschema import Draft202012Validator, exceptions
from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, SkipJsonSchema
from pydantic_core import core_schema
from referencing import Registry

from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall

T = TypeVar("T")
_GIVEN = object()

Given = Annotated[T, _GIVEN]
"""Marks a parameter that the application fills, by type, and that the model never sees."""

Unlisted = Annotated[T, SkipJsonSchema()]  # type: ignore[operator, unused-ignore]
"""Marks an optional parameter that is accepted, and that the model is not told of."""


class _PlainSchema(GenerateJsonSchema):
    """A model pays for each keyword, and a small one fills in whatever it is shown."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def update_with_validations(
        self, json_schema: JsonSchemaValue, core_schema: Any, mapping: dict[str, str]
    ) -> None:
        """Limits on length are seldom met, and the error then names them."""
        kept = {name: x for name, x in mapping.items() if not name.endswith("_length")}
        super().update_with_validations(json_schema, core_schema, kept)

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        either = super().decimal_schema(schema)
        return dict(either.get("anyOf", [either])[0])  # The number, and not the text of one.

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        inner = schema["schema"]
        if not _is_empty(default := schema.get("default")):
            return super().default_schema(schema)
        shown = self.generate_inner(inner)
        options = [each for each in shown.get("anyOf", ()) if each != {"type": "null"}]
        if default is None and len(options) == 1:
            del shown["anyOf"]
            return {**options[0], **shown}
        return shown


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | list | tuple | dict) and not value)


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Without references, which some models miss. A recursive one is a `RecursionError`."""
    if isinstance(schema, list):
        return [_inlined(each, definitions) for each in schema]
    if not isinstance(schema, dict):
        return schema
    rest = {key: _inlined(each, definitions) for key, each in schema.items() if key != "$ref"}
    if not isinstance(reference := schema.get("$ref"), str):
        return rest
    found = _inlined(definitions[reference.rpartition("/")[2]], definitions)
    return {key: each for key, each in found.items() if key != "title"} | rest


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
        self.schema = self.model.model_json_schema(schema_generator=_PlainSchema)
        del self.schema["title"], self.schema["additionalProperties"]
        with suppress(RecursionError):
            own = {key: each for key, each in self.schema.items() if key != "$defs"}
            self.schema = _inlined(own, self.schema.get("$defs", {}))

    def relax(self, call: ToolCall) -> ToolCall:
        """The call as it is plainly meant, for a tool that only reads.

        Null or empty stands for absent, one item for a list, and a choice may be in any case.
        """
        arguments = {}
        for name, value in call.arguments.items():
            about = self.schema["properties"].get(name)
            about = about if isinstance(about, dict) else {}
            allows_null = value is None and "anyOf" in about
            if _is_empty(value) and not allows_null and name not in self.schema.get("required", ()):
                continue
            if isinstance(value, str):
                folded = "_".join(value.casefold().split())
                value = (
                    folded
                    if folded in about.get("enum", ()) and value not in about["enum"]
                    else value
                )
                value = [value] if about.get("type") == "array" else value
            arguments[name] = value
        return call.model_copy(update={"arguments": arguments})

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
