"""A model's arguments checked against a server's schema, so that nobody approves a bad call."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from agents.capabilities.mcp.schemas import Offer
from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.signatures import Signature


class RemoteSignature(Signature):
    """For a function that takes all of a call's arguments as `arguments`."""

    def __init__(self, offer: Offer) -> None:
        self.description, self.schema = offer.spec.description, offer.schema
        self.needs = {}

    def bind(self, call: ToolCall, given: Sequence[object]) -> dict[str, Any]:
        if call.malformed is not None:
            return super().bind(call, given)
        # An empty registry, because the default one fetches any address that a `$ref` names.
        validator = Draft202012Validator(self.schema, registry=Registry())
        fault = None
        with suppress(Exception):  # A faulty schema can raise nearly anything. The server judges.
            fault = best_match(validator.iter_errors(call.arguments))
        if fault:
            words = ": ".join(filter(None, [".".join(map(str, fault.path)), fault.message]))
            raise ToolError(f"Bad arguments for {call.name}. {words[:500]}.")
        return {"arguments": call.arguments}
