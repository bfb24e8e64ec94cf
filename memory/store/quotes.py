"""Quotes a memory for a prompt."""

from memory.models import Layer, Memory
from memory.text.hygiene import scrub_text
from tenants.scope import Scope

QUOTE_LENGTH = 800


def dated_text(scope: Scope, memory: Memory) -> str:
    """A memory's dated text for a prompt. It is the same each time, so replays match."""
    if memory.layer == Layer.PROCEDURAL:
        return scrub_text(memory.content)  # Whole, since half of its steps would mislead.
    day = memory.occurred_at.astimezone(scope.tenant.zone).date()
    return f"[{day}] {scrub_text(memory.content)[:QUOTE_LENGTH]}"
