"""Episodes: what was said, word for word. They are never merged or rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self
from uuid import UUID

from django.db.models import Max

from memory.index.features import ASSISTANT as ASSISTANT
from memory.index.features import USER as USER
from memory.models import Hidden, Kind, Layer, Memory
from memory.store.writes import Draft, WriteResult, clean_name, clean_time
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
        known = Memory.objects.in_bulk([draft.id for draft, _ in batch if draft.id])
        threads = {row.thread for _, row in batch if row.thread}
        ends = (
            Memory.objects.filter(
                tenant=scope.tenant_id, thread__in=threads, position__isnull=False
            )
            .exclude(thread="")
            .values_list("person", "thread")
            .annotate(Max("position"))
        )
        last = {(person, thread): position for person, thread, position in ends}
        written = []
        for _, row in batch:
            if row.pk not in known and row.thread:
                place = (row.person_id, row.thread)
                row.position = last[place] = last.get(place, -1) + 1
            kept = known.setdefault(row.pk, row)
            written.append(WriteResult(kept, kept is row))
        Memory.objects.bulk_create(each.memory for each in written if each.created)
        return written
