"""Writes an export's rows as they were, a batch to a transaction, beside what the tenant has."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from uuid import UUID

from memory.documents.library import save_document
from memory.importers.export_reader import DOCUMENTS, LINKS, MEMORIES, ExportReader
from memory.importers.job import mark_imported
from memory.index.writer import IndexBatch
from memory.models import (
    Author,
    Document,
    Hidden,
    Kind,
    Link,
    Memory,
    ReviewStatus,
    SkillVersion,
    Source,
)
from memory.reminders import JOB_KIND
from memory.store.deletion import DELETED_TEXT
from memory.store.retention import EXPIRED_TEXT
from memory.store.superseded import outdate_episodes
from memory.store.writes import add_people
from tenants.audit import audit_each, lock_tenant
from tenants.jobs import set_due
from tenants.scope import scoped

SOURCES_AT_ONCE = 2000


class Restorer:
    def __init__(self, export: ExportReader) -> None:
        self.job, self.scope, self.evidence = export.job, export.job.scope, export.evidence
        self.authors = export.authors
        self.own = {pk for pk, _ in export.places.values()}
        self.here: dict[UUID, UUID] = {}  # Each imported id, or that of its existing duplicate.
        self.lost: set[UUID] = set()

    def run(self) -> None:
        for memories in self.job.batches("Importing", MEMORIES):
            self._write_memories(memories)
        if not self.job.dry_run:
            self._write_sources()
        for links in self.job.batches("Linking", LINKS, 1000):
            self._write_links(links)
        for [(document, content)] in self.job.batches("Adding documents", DOCUMENTS, 1):
            if self._is_new_document(document) and not self.job.dry_run:
                with scoped(self.scope):
                    add_people(self.job.take_unsaved_people([document.uploader_id]))
                save_document(self.scope, document, content, embed_all=True)
            if document.pk not in self.job.earlier and not self.job.dry_run:
                mark_imported(self.scope, [document.pk])

    def _write_memories(self, batch: list[Memory]) -> None:
        fresh, unmarked = self._classify(batch)
        if self.job.dry_run or not unmarked:
            return
        worded = [x for x in fresh if not (x.hidden and x.content in (EXPIRED_TEXT, DELETED_TEXT))]
        indexing = IndexBatch(self.scope, worded)
        with scoped(self.scope):
            lock_tenant(self.scope)
            raced = Memory.objects.in_bulk([row.pk for row in fresh])  # By a second import.
            fresh = [row for row in fresh if row.pk not in raced]
            reviewers = [row.skill.reviewed_by_id for row in fresh if row.kind == Kind.SKILL]
            authors = [each for row in fresh for each in self.authors.get(row.pk, ())]
            people = [*(row.person_id for row in fresh), *(each.person_id for each in authors)]
            add_people(self.job.take_unsaved_people([*people, *reviewers]))
            Memory.objects.bulk_create(fresh)
            Author.objects.bulk_create(authors, ignore_conflicts=True)
            for row in fresh:
                if row.kind == Kind.SKILL:
                    _save_skill(row.skill)
                elif row.kind == Kind.REMINDER:
                    row.schedule.save(force_insert=True)
                    if due_at := row.schedule.next_due_at:
                        set_due(self.scope, kind=JOB_KIND, target=row.pk, at=due_at)
            self._close_overlaps(row.lineage for row in fresh)
            indexing.save([row for row in worded if row.pk not in raced])
            mark_imported(self.scope, unmarked)

    def _classify(self, batch: list[Memory]) -> tuple[list[Memory], list[UUID]]:
        """Tally them. Returns those to write, and the ids of those that no import has seen."""
        prints = [row.fingerprint for row in batch if row.fingerprint]
        with scoped(self.scope):
            found = Memory.objects.filter(pk__in=[row.pk for row in batch])
            present = dict(found.values_list("pk", "hidden"))
            alike = Memory.objects.filter(fingerprint__in=prints, valid_to=None, hidden="")
            twins = {twin.fingerprint: twin for twin in alike if twin.pk not in self.own}
        fresh, unmarked, tally = [], [], self.job.tally
        for row in batch:
            twin = twins.get(row.fingerprint)
            if row.pk in present:
                self.here[row.pk] = row.pk
                tally.known += 1
                if present[row.pk] == Hidden.FORGOTTEN != row.hidden:
                    self.lost.add(row.pk)
            elif twin and row.valid_to is None and row.lineage in (None, row.pk, twin.lineage):
                self.here[row.pk] = twin.pk
                tally.known += 1
            elif row.pk in self.job.earlier or self.lost.intersection(
                self.evidence.get(row.pk, ())
            ):
                self.lost.add(row.pk)
                tally.deleted += 1
            else:
                self.here[row.pk] = row.pk
                tally.added[str(row.kind)] += 1
                fresh.append(row)
            if row.pk not in self.job.earlier:
                unmarked.append(row.pk)
        return fresh, unmarked

    def _close_overlaps(self, lineages: Iterable[UUID | None]) -> None:
        """A fact that was here first may be another version of one that came."""
        versions = Memory.objects.filter(lineage__in=set(lineages) - {None}, hidden="")
        lasting = [
            x for x in versions.order_by("lineage", "occurred_at") if x.valid_to != x.occurred_at
        ]
        closed = []
        for _, timeline in groupby(lasting, lambda fact: fact.lineage):
            for before, after in pairwise(timeline):
                if before.valid_to is None or before.valid_to > after.occurred_at:
                    before.valid_to = after.occurred_at
                    closed.append(before)
        Memory.objects.bulk_update(closed, ["valid_to"])
        outdate_episodes(closed, {})
        audit_each(self.scope, "memory.updated", [fact.pk for fact in closed])

    def _write_sources(self) -> None:
        pairs = [
            (self.here[pk], self.here[source])
            for pk, sources in self.evidence.items()
            for source in sources
            if pk in self.here and source in self.here
        ]
        for start in range(0, len(pairs), SOURCES_AT_ONCE):
            self.job.progress("Citing", start, len(pairs))
            batch = pairs[start : start + SOURCES_AT_ONCE]
            with scoped(self.scope):
                left = self._existing_ids(pk for pair in batch for pk in pair)
                Source.objects.bulk_create(
                    (
                        Source(tenant_id=self.scope.tenant_id, memory_id=pk, evidence_id=source)
                        for pk, source in batch
                        if pk != source and {pk, source} <= left
                    ),
                    ignore_conflicts=True,
                )

    def _write_links(self, batch: list[Link]) -> None:
        tally, fresh = self.job.tally, []
        with scoped(self.scope):
            present = Link.objects.in_bulk([link.pk for link in batch])
            for link in batch:
                if link.pk in present:
                    tally.known += 1
                elif link.pk in self.job.earlier or not _ends(link) <= self.here.keys():
                    tally.deleted += 1
                else:
                    link.source_id, link.target_id = (
                        self.here[link.source_id],
                        self.here[link.target_id],
                    )
                    link.fact_id = self.here[link.fact_id] if link.fact_id else None
                    tally.added["link"] += 1
                    fresh.append(link)
            if fresh and not self.job.dry_run:
                left = self._existing_ids(pk for link in fresh for pk in _ends(link))
                fresh = [link for link in fresh if _ends(link) <= left]
                add_people(
                    self.job.take_unsaved_people(link.person_id or link.author_id for link in fresh)
                )
                Link.objects.bulk_create(fresh, ignore_conflicts=True)
                mark_imported(self.scope, [link.pk for link in fresh])

    def _existing_ids(self, ids: Iterable[UUID]) -> set[UUID]:
        """Someone may have forgotten one meanwhile. The lock keeps the answer true."""
        lock_tenant(self.scope)
        return set(Memory.objects.filter(pk__in=set(ids)).values_list("pk", flat=True))

    def _is_new_document(self, document: Document) -> bool:
        same = Document.objects.filter(tenant=self.scope.tenant_id, digest=document.digest)
        with scoped(self.scope):
            is_known = same.exists()
        if is_known:
            self.job.tally.known += 1
        elif document.pk in self.job.earlier:
            self.job.tally.deleted += 1
        else:
            self.job.tally.added["document"] += 1
            return True
        return False


def _ends(link: Link) -> set[UUID]:
    return {pk for pk in (link.source_id, link.target_id, link.fact_id) if pk}


def _save_skill(skill: SkillVersion) -> None:
    """A version from a later export waits for review, if another is in use here."""
    family = list(SkillVersion.objects.filter(family=skill.family))
    if any(other.version == skill.version for other in family):
        skill.version = max(other.version for other in family) + 1
    if skill.status == ReviewStatus.APPROVED and any(x.status == skill.status for x in family):
        skill.status, skill.reviewed_by_id, skill.reviewed_at = ReviewStatus.DRAFT, None, None
        Memory.objects.filter(pk=skill.pk).update(hidden=Hidden.INACTIVE)
    skill.save(force_insert=True)
