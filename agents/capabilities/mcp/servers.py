"""Parses the operator's MCP servers, and says who may use each."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, StrictBool, ValidationError, model_validator

from agents.kernel.messages import FrozenModel
from agents.kernel.signatures import faults

__all__ = ["Server"]

VARIABLE = "SYMFONIC_MCP_SERVERS"
# No "__", which separates a server's name from its tool's: two servers' tools can then never clash.
_NAME = re.compile(r"(?=.{1,24}$)[A-Za-z][A-Za-z0-9]*([_-][A-Za-z0-9]+)*")
_ENV_REFERENCE = re.compile(r"\$\{(\w+)\}")
_HEADER = re.compile(r"[\w-]+:[ -~]*", re.ASCII)


class Server(FrozenModel):
    """A program to start, or an address to call. Whatever may hold a secret is never shown.

    Attributes:
        tenants: Slugs, or "*". They all share the server, and whatever its credentials reach.
        role: The least role that is offered its tools.
        tools: The only ones to offer, by the server's own names.
        read_only: Those that need no approval, or True for all. The server's hints are ignored.
        timeout: Seconds for it to start, and for each call.
    """

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: str
    type: Literal["stdio", "http", "streamable-http"] | None = None  # As other clients' files have.
    command: str = ""
    args: tuple[str, ...] = Field(default=(), repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str = Field(default="", repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    tenants: tuple[str, ...] = ()
    role: Literal["member", "admin"] = "admin"
    tools: tuple[str, ...] | None = None
    read_only: StrictBool | tuple[str, ...] = ()
    timeout: Annotated[float, Field(gt=0, le=300)] = 30

    @model_validator(mode="after")
    def _validate(self) -> Self:
        if not _NAME.fullmatch(self.name):
            raise ValueError("a name is up to 24 letters and digits, with single - or _ between")
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        if self.command and (self.headers or self.type not in (None, "stdio")):
            raise ValueError("headers and an HTTP type go with url, not with command")
        if self.url and (self.args or self.env or self.cwd or self.type == "stdio"):
            raise ValueError("args, env, cwd and the type stdio go with command, not with url")
        address = urlsplit(self.url)
        if self.url and not (address.scheme in ("http", "https") and address.hostname):
            raise ValueError("url must be an address such as https://example.com/mcp")
        if not all(_HEADER.fullmatch(f"{name}:{value}") for name, value in self.headers.items()):
            raise ValueError("headers has a character that no header has")
        return self

    def serves(self, tenant: str) -> bool:
        return "*" in self.tenants or tenant in map(str.lower, self.tenants)

    def is_read_only(self, tool: str) -> bool:
        return self.read_only if isinstance(self.read_only, bool) else tool in self.read_only


def parse_servers(environ: Mapping[str, str]) -> dict[str, Server]:
    """Read `SYMFONIC_MCP_SERVERS`: a JSON object, or the path of a file that holds one."""
    text = environ.get(VARIABLE, "").strip() or "{}"
    try:
        is_json = text.startswith(("{", "["))
        entries = json.loads(text if is_json else Path(text).expanduser().read_bytes())
    except OSError as error:
        raise ValueError(f"{VARIABLE} is not JSON, nor a file: {error.strerror}.") from None
    except ValueError as error:
        raise ValueError(f"{VARIABLE} is not JSON: {error}.") from None
    if isinstance(entries, dict):
        entries = entries.get("mcpServers", entries)
    if not isinstance(entries, dict) or not all(isinstance(x, dict) for x in entries.values()):
        raise ValueError(f"{VARIABLE} must be a JSON object of names and their servers.")
    return {name: _parse_server(name, entries[name], environ) for name in sorted(entries)}


def _parse_server(name: str, entry: dict[str, object], environ: Mapping[str, str]) -> Server:
    about = f"{VARIABLE}: {name!r}"

    def value_of(reference: re.Match[str]) -> str:
        if not (value := environ.get(reference[1], "").strip()):
            raise ValueError(f"{about} needs {reference[1]}, which is not set.")
        return json.dumps(value)[1:-1]

    if not entry.get("tenants") or not isinstance(entry["tenants"], list):
        raise ValueError(f'{about} needs tenants: a list of slugs, or ["*"] for all.')
    filled = _ENV_REFERENCE.sub(value_of, json.dumps(entry | {"name": name}))
    try:
        return Server.model_validate_json(filled)
    except ValidationError as error:
        raise ValueError(f"{about}: {faults(error).replace('Value error, ', '')}.") from None
