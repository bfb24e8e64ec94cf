"""Episodes: what was said, word for word. They are never merged or rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import QuerySet

from memory.index.features import ASSISTANT as ASSISTANT
from memory.index.features import USER as USER
from memory.models import Hidden, Kind, Layer, Memory
from memory.store.queries import memories_by_id
from memory.store.writes import Draft, WriteResult, clean_name, clean_time
from tenants.prepared import insert, prepared
from tenants.scope import Scope


@dataclass(frozen=True, kw_only=True)
class Episode(Draft):
    """With an `id`, writing it again changes nothing. A thread keeps the order of writing."""

    speaker: str = ""
    thread: str = ""
    occurred_at: datetime | None = None
    id: UUID | None = None
    run_id: UUID | None = None
    tools: Sequence[str] = ()
    archived: bool = False

    layer, kind = Layer.EPISODIC, Kind.EPISODE

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        row.id = self.id or row.id
        row.speaker = clean_name(self.speaker, name="speaker")
        row.thread = clean_name(self.thread, name="thread")
        row.occurred_at = clean_time(scope, self.occurred_at, name="occurred_at")
        row.run_id, row.tools = self.run_id, list(self.tools)
        row.hidden = Hidden.ARCHIVED if self.archived else ""
        return row

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        ids = [draft.id for draft, _ in batch if draft.id]
        known = {each.pk: each for each in memories_by_id(ids)} if ids else {}
        places = {(row.person_id, row.thread) for _, row in batch if row.thread}
        last = {x: at for x in places for at in _last_position(scope.tenant_id, *x)}
        written = []
        for _, row in batch:
            if row.pk not in known and row.thread:
                place = (row.person_id, row.thread)
                row.position = last[place] = last.get(place, -1) + 1
            kept = known.setdefault(row.pk, row)
            written.append(WriteResult(kept, kept is row))
        insert([each.memory for each in written if each.created])
        return written


@prepared
def _last_position(tenant_id: UUID, person_id: UUID | None, thread: str) -> QuerySet[Memory, Any]:
    rows = Memory.objects.filter(tenant=tenant_id, person=person_id, thread=thread)
    placed = rows.exclude(thread="").exclude(position=None)
    return placed.order_by("-position").values_list("position", flat=True)[:1]
