"""Working memory: a conversation's scratchpad, whose notes expire."""

from dataclasses import dataclass
from datetime import timedelta

from memory.models import Kind, Layer, Memory
from memory.store.queries import active_memories
from memory.store.writes import Draft, clean_name
from tenants.errors import Invalid
from tenants.scope import Scope, scoped

DAY = 24 * 3600


@dataclass(frozen=True, kw_only=True)
class Note(Draft):
    thread: str = ""
    ttl_seconds: int = DAY

    layer, kind = Layer.WORKING, Kind.NOTE

    def build(self, scope: Scope) -> Memory:
        if not 0 < self.ttl_seconds <= 365 * DAY:
            raise Invalid("ttl_seconds goes from 1 second to 365 days.")
        row = super().build(scope)
        row.thread = clean_name(self.thread, name="thread")
        row.valid_to = row.occurred_at + timedelta(seconds=self.ttl_seconds)
        return row


def notes_of(scope: Scope, *, thread: str, limit: int = 20) -> list[Memory]:
    """A conversation's latest notes that have not expired, oldest first."""
    notes = active_memories(scope).filter(layer=Layer.WORKING, thread=thread)
    with scoped(scope, savepoint=False):
        return list(notes.order_by("-occurred_at")[:limit])[::-1]
