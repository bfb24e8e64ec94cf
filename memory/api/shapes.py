"""Memories as plain dictionaries, for the MCP tools."""

from collections.abc import Sequence

from memory.api.schemas import memory_replies
from memory.models import Memory
from tenants.schemas import Json
from tenants.scope import Scope


def memories_json(scope: Scope, memories: Sequence[Memory]) -> list[Json]:
    return [reply.model_dump() for reply in memory_replies(scope, memories)]
