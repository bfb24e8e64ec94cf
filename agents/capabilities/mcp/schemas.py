"""Converts a server's tools to specs that every provider takes. One bad spec fails every turn."""

import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from jsonschema import Draft202012Validator
from mcp.types import Tool as ListedTool

from agents.capabilities.mcp.servers import Server
from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall, escape_context_tags
from agents.kernel.provider import ToolSpec
from agents.kernel.signatures import Signature, find_schema_error

logger = logging.getLogger(__name__)

MAX_NAME, MAX_DESCRIPTION, MAX_SCHEMA = 64, 2_000, 20_000  # Characters.
MAX_TOOLS = 50  # OpenAI takes 128 in all.
_NOT_AT_ROOT = ("$schema", "allOf", "anyOf", "oneOf", "not", "enum")  # Providers refuse these.
_VALUES = ("default", "const", "enum", "examples")  # These hold data, and no schema.
_PARAMETER_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")  # As Anthropic has it.


@dataclass(frozen=True)
class RemoteTool:
    """`spec` is for the model. `name` and `schema` are the server's own."""

    name: str
    schema: dict[str, Any]
    spec: ToolSpec


def convert_tools(server: Server, listed: list[ListedTool]) -> list[RemoteTool]:
    """In order of name, since a server's own order may vary."""
    by_name = {tool.name: tool for tool in listed}
    marked = () if isinstance(server.read_only, bool) else server.read_only
    if missing := sorted({*marked, *(server.tools or ())} - by_name.keys()):
        logger.warning("The MCP server %s has no tool %s.", server.name, ", ".join(missing))
    found: dict[str, RemoteTool] = {}
    for name in sorted(by_name):
        if server.tools is None or name in server.tools:
            remote = _convert_tool(server, by_name[name])
            if fault := _rejection_reason(remote, found):
                logger.warning("The tool %r of %s is left out: %s.", name[:80], server.name, fault)
            else:
                found[remote.spec.name] = remote
    return list(found.values())


def tool_prefix(server: Server) -> str:
    return f"{server.name}__"


def _convert_tool(server: Server, tool: ListedTool) -> RemoteTool:
    kept = {key: value for key, value in tool.input_schema.items() if key not in _NOT_AT_ROOT}
    description = (tool.description or tool.title or tool.name)[:MAX_DESCRIPTION]
    spec = ToolSpec(
        name=_portable_name(tool_prefix(server) + tool.name),
        description=escape_context_tags(description),
        parameters={"type": "object", "properties": {}} | _with_items(kept),
        writes=not server.is_read_only(tool.name),
    )
    return RemoteTool(tool.name, tool.input_schema, spec)


def _with_items(schema: Any) -> Any:
    """OpenAI refuses an array that does not say what it holds."""
    if isinstance(schema, list):
        return list(map(_with_items, schema))
    if not isinstance(schema, dict):
        return schema
    whole = {key: x if key in _VALUES else _with_items(x) for key, x in schema.items()}
    if isinstance(named := schema.get("properties"), dict):  # A name may be a keyword's.
        whole["properties"] = {name: _with_items(each) for name, each in named.items()}
    kinds = schema.get("type")
    is_array = "array" in (kinds if isinstance(kinds, list) else [kinds])
    return {"items": {}} | whole if is_array else whole


def _portable_name(name: str) -> str:
    """A name that had to change ends in a digest, so that `a.b` and `a/b` stay apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= MAX_NAME:
        return name
    return f"{plain[: MAX_NAME - 9]}_{sha256(name.encode()).hexdigest()[:8]}"


def _rejection_reason(remote: RemoteTool, found: dict[str, RemoteTool]) -> str | None:
    if len(found) == MAX_TOOLS:
        return f"a server offers {MAX_TOOLS} at most, so choose among them with `tools`"
    if remote.spec.name in found:
        return "another has its name"
    if len(json.dumps(remote.schema)) > MAX_SCHEMA:
        return f"its schema has over {MAX_SCHEMA:,} characters"
    parameters = remote.spec.parameters
    is_valid = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid(parameters)
    if not is_valid or parameters["type"] != "object":
        return "its parameters are no JSON Schema (2020-12) of an object"
    if not all(map(_PARAMETER_NAME.fullmatch, parameters["properties"])):
        return "a parameter's name has a character that some models refuse"
    return None


class RemoteSignature(Signature):
    """For a function that takes all of a call's arguments as `arguments`."""

    def __init__(self, remote: RemoteTool) -> None:
        self.description, self.schema = remote.spec.description, remote.schema
        self.needs = {}

    def relax(self, call: ToolCall) -> ToolCall:
        """Only its server knows what an empty value means."""
        return call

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
