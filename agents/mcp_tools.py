"""Composes the tools of the MCP servers that the operator has configured."""

from threading import Lock
from typing import TYPE_CHECKING

from django.conf import settings

from agents.capabilities.mcp.servers import Server
from agents.kernel.phases import Capability
from tenants.scope import Scope

if TYPE_CHECKING:
    from agents.capabilities.mcp.connection import Connection

_connections: dict[str, "Connection"] = {}
_lock = Lock()


def connected(scope: Scope) -> list[Capability]:
    """A process starts a server for the first person who may use it, and then keeps it."""
    servers = [each for each in settings.SYMFONIC_MCP_SERVERS.values() if _may_use(scope, each)]
    if not servers:
        return []
    # The SDK is slow to load, and most processes never need it.
    from agents.capabilities.mcp.connection import Connection
    from agents.capabilities.mcp.tools import McpTools

    with _lock:
        for server in servers:
            if server.name not in _connections:
                record = settings.SYMFONIC_MCP_RECORDS / f"{server.name}.json"
                _connections[server.name] = Connection(server, record=record)
    return [McpTools(_connections[server.name]) for server in servers]


def _may_use(scope: Scope, server: Server) -> bool:
    has_role = scope.is_admin if server.role == "admin" else scope.role is not None
    return has_role and server.serves(scope.tenant.slug)
