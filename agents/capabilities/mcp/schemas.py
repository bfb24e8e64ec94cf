"""A server's tools, in a form that every provider takes. One bad tool would fail every turn."""

import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from jsonschema import Draft202012Validator
from mcp.types import Tool as Listed

from agents.capabilities.mcp.servers import Server
from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall, defused
from agents.kernel.provider import ToolSpec
from agents.kernel.signatures import Signature, find_schema_error

logger = logging.getLogger(__name__)

LONGEST_NAME, LONGEST_DESCRIPTION, LONGEST_SCHEMA = 64, 2_000, 20_000
MOST_TOOLS = 50  # OpenAI takes 128 in all.
NOT_AT_THE_TOP = ("$schema", "allOf", "anyOf", "oneOf", "not", "enum")  # Providers refuse these.


@dataclass(frozen=True)
class Offer:
    """`spec` is for the model. `name` and `schema` are the server's own."""

    name: str
    schema: dict[str, Any]
    spec: ToolSpec


def offers(server: Server, listed: list[Listed]) -> list[Offer]:
    """In order of name, which a server need not keep to."""
    by_name = {tool.name: tool for tool in listed}
    marked = () if isinstance(server.read_only, bool) else server.read_only
    if missing := sorted({*marked, *(server.tools or ())} - by_name.keys()):
        logger.warning("The MCP server %s has no tool %s.", server.name, ", ".join(missing))
    found: dict[str, Offer] = {}
    for name in sorted(by_name):
        if server.tools is None or name in server.tools:
            offer = _offer(server, by_name[name])
            if fault := _fault(offer, found):
                logger.warning("The tool %r of %s is left out: %s.", name[:80], server.name, fault)
            else:
                found[offer.spec.name] = offer
    return list(found.values())


def prefix_of(server: Server) -> str:
    return f"{server.name}__"


def _offer(server: Server, tool: Listed) -> Offer:
    kept = {key: value for key, value in tool.input_schema.items() if key not in NOT_AT_THE_TOP}
    spec = ToolSpec(
        name=_portable(prefix_of(server) + tool.name),
        description=defused((tool.description or tool.title or tool.name)[:LONGEST_DESCRIPTION]),
        parameters={"type": "object", "properties": {}} | kept,
        writes=not server.only_reads(tool.name),
    )
    return Offer(tool.name, tool.input_schema, spec)


def _portable(name: str) -> str:
    """A name that had to change ends in a digest, so that `a.b` and `a/b` stay apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= LONGEST_NAME:
        return name
    return f"{plain[: LONGEST_NAME - 9]}_{sha256(name.encode()).hexdigest()[:8]}"


def _fault(offer: Offer, found: dict[str, Offer]) -> str | None:
    if len(found) == MOST_TOOLS:
        return f"a server offers {MOST_TOOLS} at most, so choose among them with `tools`"
    if offer.spec.name in found:
        return "another has its name"
    if len(json.dumps(offer.schema)) > LONGEST_SCHEMA:
        return f"its schema has over {LONGEST_SCHEMA:,} characters"
    parameters = offer.spec.parameters
    is_valid = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(parameters)
    if not is_valid or parameters["type"] != "object":
        return "its parameters are no JSON Schema (2020-12) of an object"
    return None


class RemoteSignature(Signature):
    """For a function that takes all of a call's arguments as `arguments`."""

    def __init__(self, offer: Offer) -> None:
        self.description, self.schema = offer.spec.description, offer.schema
        self.needs = {}

    def bind(self, call: ToolCall, given: Sequence[object]) -> dict[str, Any]:
        if call.malformed is not None:
            return super().bind(call, given)
        fault = None
        with suppress(Exception):  # A faulty schema can raise nearly anything. The server judges.
            fault = find_schema_error(self.schema, call.arguments)
        if fault:
            words = ": ".join(filter(None, [".".join(map(str, fault.path)), fault.message]))
            raise ToolError(f"Bad arguments for {call.name}. {words[:500]}.")
        return {"arguments": call.arguments}
