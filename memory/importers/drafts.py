"""Writes imported facts and episodes as any others are written, and each only once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self
from uuid import UUID, uuid5

from memory.importers.job import ImportJob, mark_imported
from memory.models import Memory
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import WriteResult, write_memories
from tenants.scope import Scope, scoped

DRAFTS = "drafts"
OUTDATED = "Mem0 has other words for it, which are no older"


@dataclass(frozen=True, kw_only=True)
class ImportedFact(Fact):
    id: UUID
    updated_at: datetime | None = None
    valid_to: datetime | None = None

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        row.id = row.lineage = self.id
        row.created_at, row.updated_at = row.occurred_at, self.updated_at or row.occurred_at
        return row

    def merged_fields(self, known: Memory, new: Memory) -> dict[str, object]:
        """An import leaves known facts alone: their metadata dates their own last import."""
        return {}

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        written = super().save_all(scope, batch)
        for (draft, _), each in zip(batch, written, strict=True):
            if draft.valid_to and each.created:
                Memory.objects.filter(pk=draft.id, valid_to=None).update(valid_to=draft.valid_to)
        mark_imported(scope, [draft.id for draft, _ in batch])
        return written


@dataclass(frozen=True, kw_only=True)
class ImportedEpisode(Episode):
    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        row.created_at = row.updated_at = row.occurred_at
        return row

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        mark_imported(scope, [row.pk for _, row in batch])
        return super().save_all(scope, batch)


Imported = ImportedFact | ImportedEpisode


def write_drafts(job: ImportJob) -> None:
    met: set[UUID | None] = set()  # The ids and fingerprints of this file so far.
    latest = _latest_wordings(job)
    for drafts in job.batches("Importing", DRAFTS):
        current = [x for x in drafts if x.id not in latest or latest[x.id][1] == hash(x.content)]
        job.tally.skipped += Counter({OUTDATED: len(drafts) - len(current)})
        fresh = _select_new(job, current, met)
        if fresh and not job.dry_run:
            people = job.take_unsaved_people(draft.person_id for draft in fresh)
            write_memories(job.scope, fresh, new_people=people)


def _latest_wordings(job: ImportJob) -> dict[UUID | None, tuple[datetime, int]]:
    """Two exports may have been joined. For each fact: its last change, and its words' hash."""
    latest: dict[UUID | None, tuple[datetime, int]] = {}
    for draft in job.stage.each(DRAFTS):
        if isinstance(draft, ImportedFact):
            at = draft.updated_at or draft.valid_from or datetime.min.replace(tzinfo=UTC)
            if draft.id not in latest or at >= latest[draft.id][0]:
                latest[draft.id] = at, hash(draft.content)
    return latest


def _select_new(job: ImportJob, drafts: list[Imported], met: set[UUID | None]) -> list[Imported]:
    """Tally them all, and return those that no earlier import has written."""
    rows = [draft.build(job.scope) for draft in drafts]
    with scoped(job.scope):
        here = Memory.objects.in_bulk([row.pk for row in rows])
        worded = Memory.objects.filter(
            fingerprint__in=[x.fingerprint for x in rows if x.fingerprint]
        )
        words = set(worded.values_list("fingerprint", flat=True))
    fresh = []
    for draft, row in zip(drafts, rows, strict=True):
        old = here.get(row.pk)
        is_known = bool(old or row.fingerprint in words or row.pk in met or row.fingerprint in met)
        if isinstance(draft, ImportedFact) and old:
            if _is_new_version(draft, row, old):
                row.id, old = uuid5(row.pk, row.content), None
                draft = replace(draft, id=row.pk, supersedes=draft.id, valid_from=row.updated_at)
                is_known = row.pk in met or (row.pk in job.earlier and row.fingerprint in words)
            elif row.fingerprint != old.fingerprint:
                job.tally.skipped[OUTDATED] += 1
                continue
        if is_known:
            job.tally.known += 1
        elif row.pk in job.earlier:
            job.tally.deleted += 1
            continue
        else:
            job.tally.added[row.kind] += 1
        # A repeat goes in too. It adds no row, and is marked, in case its twin is forgotten.
        if not old and row.pk not in job.earlier and row.pk not in met:
            fresh.append(draft)
        met |= {row.pk, row.fingerprint} - {None}
    return fresh


def _is_new_version(draft: ImportedFact, new: Memory, old: Memory) -> bool:
    """Mem0 rewrites a memory in place, perhaps back to what it was. Here, that is a new version."""
    if new.fingerprint == old.fingerprint:
        return bool(draft.updated_at and old.valid_to and old.valid_to < draft.updated_at)
    # The row's own `updated_at` moves with whatever is done to it here.
    match old.metadata:
        case {"mem0": {"updated_at": str(stamp)}}:
            return new.updated_at.isoformat() > stamp
    return new.updated_at > old.occurred_at
