"""Working memory: a conversation's scratchpad, whose notes expire."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet

from memory.models import Kind, Layer, Memory
from memory.store.queries import active_memories
from memory.store.writes import Draft, clean_name
from tenants.errors import Invalid
from tenants.prepared import prepared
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


MAX_NOTES = 20


def notes_of(scope: Scope, *, thread: str) -> list[Memory]:
    """A conversation's latest notes that have not expired, oldest first."""
    with scoped(scope, savepoint=False):
        return _notes(
            scope,
            thread,
        )[::-1]


@prepared
def _notes(scope: Scope, thread: str) -> QuerySet[Memory]:
    notes = active_memories(scope).filter(layer=Layer.WORKING, thread=thread)
    # A prepared statement can use the index of threads only if it says that this one is named.
    return (notes.exclude(thread="") if thread else notes).order_by("-occurred_at")[:MAX_NOTES]
