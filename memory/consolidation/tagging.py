"""Consolidation's own entries in a memory's metadata."""

import json
from typing import Any

from memory.models import Memory
from memory.store.writes import METADATA_LIMIT

NEGATIVE, PROFILE_FIELD = "negative_context", "profile_field"


def tagged(memory: Memory, name: str, value: object) -> dict[str, Any]:
    """Its metadata with this entry, or without if the value is empty or there is no room."""
    rest = {key: old for key, old in memory.metadata.items() if key != name}
    whole = rest | {name: value}
    return whole if value and len(json.dumps(whole, ensure_ascii=False)) <= METADATA_LIMIT else rest


def untagged(memory: Memory) -> dict[str, Any]:
    """Its metadata as it was written."""
    return {k: v for k, v in memory.metadata.items() if k not in (NEGATIVE, PROFILE_FIELD)}
