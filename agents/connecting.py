"""Composes the tools of the MCP servers that the operator has configured."""

from agents.kernel.phases import Capability
from tenants.scope import Scope


def connected(scope: Scope) -> list[Capability]:
    return []
