"""`JsonReply`: holds an answer to the JSON that a chat client's `response_format` asks for."""

import json
from collections.abc import Iterator
from typing import Any

import regex
from jsonschema import Draft202012Validator, ValidationError, exceptions, validators
from pydantic import TypeAdapter
from pydantic import ValidationError as NotJson
from referencing import Registry
from referencing.exceptions import Unresolvable

from agents.kernel.errors import OutputError
from agents.kernel.events import ExtensionEvent
from agents.kernel.messages import AssistantMessage, Context
from agents.kernel.output import parse_output
from agents.kernel.phases import Attach, Capability, Revise, Turn
from agents.kernel.provider import Request

Schema = dict[str, Any]

MAX_CORRECTIONS = 2
PATTERN_SECONDS = 0.1
_FORMAT, _REJECTED = "reply_format", "reply_format_missed"
_OBJECT = TypeAdapter(dict[str, Any])


def _pattern(validator: Any, pattern: str, value: Any, schema: Schema) -> Iterator[ValidationError]:
    """A caller's pattern must not hold a worker."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_SECONDS):
        yield ValidationError(f"{value[:80]!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})


def format_event(schema: Schema) -> ExtensionEvent:
    # As text, since a model reads its properties in order, and a copy must not reorder them.
    return ExtensionEvent(name=_FORMAT, payload={"schema": json.dumps(schema, ensure_ascii=False)})


def read_reply(text: str, schema: Schema) -> str:
    """The reply's JSON object, without any fence or prose. `OutputError` if it does not fit."""
    try:
        value = parse_output(text, _OBJECT.validate_json)
        # With a registry of its own, it fetches no `$ref`.
        fault = exceptions.best_match(_Validator(schema, registry=Registry()).iter_errors(value))
        if fault is None:
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (NotJson, ValueError):
        raise OutputError("The reply is not one JSON object.") from None
    except (Unresolvable, TimeoutError, RecursionError, regex.error) as error:
        raise OutputError(f"The schema cannot be applied: {type(error).__name__}.") from None
    raise OutputError(f"The reply does not fit at {fault.json_path}: {fault.message[:300]}")


class JsonReply(Capability):
    """A server that is given a schema may call no tool, so it gets one only after a miss."""

    def for_child(self) -> None:
        """A child's answer is for its parent."""

    def assemble_prompt(self, turn: Turn) -> Attach | None:
        for asked in turn.reported(_FORMAT):
            text = (
                "Give your final answer to this message as one JSON object, and nothing else. It "
                f"must fit this schema: {asked['schema']}"
            )
            return Attach([Context(kind=_FORMAT, text=text, trusted=True, pinned=True)])
        return None

    def pre_model(self, turn: Turn, request: Request) -> Request | None:
        if not turn.reported(_REJECTED):
            return None
        schema = json.loads(turn.reported(_FORMAT)[0]["schema"])
        return request.model_copy(update={"output_schema": schema})

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | None:
        for asked in () if reply.tool_calls else turn.reported(_FORMAT):
            try:
                read_reply(reply.text, json.loads(asked["schema"]))
            except OutputError as error:
                if len(turn.reported(_REJECTED)) >= MAX_CORRECTIONS:
                    raise
                turn.report(_REJECTED)
                return Revise(f"{error} Answer again, with the JSON object alone.")
        return None
