"""Undoes a report's changes, from its journal."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.consolidation.audit import audit_changes
from memory.consolidation.phase import BATCH_SIZE
from memory.consolidation.reports import find_report, require_idle
from memory.index.embedding import Embedder
from memory.index.writer import IndexBatch
from memory.models import (
    Action,
    Change,
    Kind,
    Link,
    Memory,
    Origin,
    Report,
    ReportStatus,
    ReviewStatus,
    SkillVersion,
    Source,
    Watermark,
)
from memory.store.journal import deserialize_fields, edit_digest
from memory.store.links import MERGED_INTO, links_touching
from tenants.audit import audit
from tenants.errors import Conflict
from tenants.scope import Scope, scoped


@dataclass(frozen=True)
class UndoResult:
    """The outcome of an undo.

    Attributes:
        refused: The memories that were edited or reviewed since, and are left as they are.
    """

    report: Report
    refused: list[Memory]


def undo_report(scope: Scope, *, report_id: UUID, embedder: Embedder | None = None) -> UndoResult:
    """Restore what the run found, in one transaction. Later reports must be undone first.

    What was forgotten or erased has no entries left, so it cannot come back.
    """
    with scoped(scope):
        journal = Change.objects.filter(report=_require_undoable(scope, report_id))
        worded = journal.filter(before__has_key="content").order_by("-pk")
        earlier = {e.memory_id: Memory(pk=e.memory_id, content=e.before["content"]) for e in worded}
    indexing = IndexBatch(scope, list(earlier.values()), embedder) if earlier else None
    with scoped(scope):
        report = _require_undoable(scope, report_id)
        outdated = _merged_and_superseded(journal)
        refused = _edited_since(journal) | outdated
        made = journal.filter(action=Action.CREATE, memory_id__in=refused)
        kept = list(made.values_list("memory_id", flat=True))
        journal.filter(
            Q(memory_id__in=refused, action=Action.UPDATE)
            | Q(memory_id__in=kept)
            | Q(other_id__in=kept, action=Action.LINK)
            | Q(memory_id__in=outdated, action=Action.SOURCE)
            | Q(memory_id__in=outdated, action=Action.LINK, after__relation=MERGED_INTO)
        ).update(refused=True)
        taken = journal.filter(refused=False).only("action", "memory_id")
        audit_changes(scope, report.pk, taken.iterator(), undone=True)
        _revert(journal.filter(refused=False))
        if indexing:
            indexing.save(list(Memory.objects.filter(pk__in=earlier.keys() - refused)))
        for name, sequence in report.watermarks.items():
            marks = Watermark.objects.filter(tenant=scope.tenant_id, name=name)
            marks.filter(sequence__gt=sequence).update(sequence=sequence)
            marks.filter(sequence=0).delete()
        report.status, report.undone_at = ReportStatus.UNDONE, timezone.now()
        report.save()
        audit(scope, "consolidation.undone", report.pk, refused=len(refused))
        return UndoResult(report, list(Memory.objects.filter(pk__in=refused).order_by("sequence")))


def later_report(report: Report) -> Report | None:
    """The newest that must be undone before this one can be."""
    later = Report.objects.filter(
        tenant=report.tenant_id, number__gt=report.number, dry_run=False, changes__gt=0
    )
    return later.exclude(status=ReportStatus.UNDONE).order_by("number").last()


def _require_undoable(scope: Scope, report_id: UUID) -> Report:
    report = find_report(scope, report_id)
    require_idle(scope)
    report.refresh_from_db(fields=["status", "changes", "watermarks", "ended_at"])
    if report.dry_run:
        raise Conflict(f"{report} changed nothing, so there is nothing to undo.", code="preview")
    if report.status == ReportStatus.UNDONE:
        raise Conflict(f"{report} has been undone already.", code="already_undone")
    if newest := later_report(report):
        raise Conflict(f"Undo {newest} ({newest.pk}) first: it came later.", code="not_newest")
    return report


def _edited_since(journal: QuerySet[Change]) -> set[UUID]:
    sealed = journal.exclude(seal=None).order_by("pk")
    seals = dict(sealed.values_list("memory_id", "seal"))
    edited = set()
    for ids in _batches(list(seals)):
        edited |= {m.pk for m in Memory.objects.filter(pk__in=ids) if edit_digest(m) != seals[m.pk]}
    made = journal.filter(action=Action.CREATE).values_list("memory_id", flat=True)
    for ids in _batches(list(made)):
        # Deleting one of these would take a person's review, version or link with it.
        skills = SkillVersion.objects.filter(Q(pk__in=ids) | Q(family__in=ids))
        reviewed = skills.exclude(status=ReviewStatus.DRAFT, enabled=True, version=1)
        links = links_touching(ids).exclude(origin=Origin.DERIVED)
        theirs = links.values_list("source", "target", "fact")
        named = {pk for row in (*reviewed.values_list("pk", "family"), *theirs) for pk in row}
        edited |= named.intersection(ids)
    return edited | _facts_with_new_sources(journal)


def _merged_and_superseded(journal: QuerySet[Change]) -> set[UUID]:
    """Survivors that have ended since, and their duplicates, which would hold again if parted."""
    merges = journal.filter(action=Action.LINK, after__relation=MERGED_INTO)
    merged_into = {
        old: survivor for old, survivor in merges.values_list("memory_id", "other_id") if survivor
    }
    survivors = Memory.objects.filter(pk__in=set(merged_into.values()) - merged_into.keys())
    ended = set(survivors.exclude(valid_to=None).values_list("pk", flat=True))
    while more := {old for old, survivor in merged_into.items() if survivor in ended} - ended:
        ended |= more
    return ended


def _facts_with_new_sources(journal: QuerySet[Change]) -> set[UUID]:
    """Facts that the run made, and that have gained a source since."""
    made = journal.filter(action=Action.CREATE, after__kind=Kind.FACT)
    cited = {pk: set(sources) for pk, sources in made.values_list("memory_id", "after__sources")}
    added = journal.filter(action=Action.SOURCE, memory_id__in=cited)
    for pk, evidence in added.values_list("memory_id", "other_id"):
        cited[pk].add(str(evidence))
    sources = Source.objects.filter(memory__in=cited).values_list("memory", "evidence")
    return {pk for pk, evidence in sources if str(evidence) not in cited[pk]}


def _revert(journal: QuerySet[Change]) -> None:
    # A run changes nothing about a note after dropping it, so these come back first.
    for entries in _newest_first(journal.filter(action=Action.DROP)):
        Memory.objects.bulk_create(
            Memory(**deserialize_fields(Memory, entry.before)) for entry in entries
        )
    for entries in _newest_first(journal.filter(action=Action.DROP)):
        _reattach(entries)
    for entries in _newest_first(journal.filter(action=Action.UPDATE)):
        _restore_fields(entries)
    for entries in _newest_first(journal.filter(action=Action.LINK)):
        Link.objects.filter(pk__in=[entry.after["id"] for entry in entries]).delete()
    for entries in _newest_first(journal.filter(action=Action.SOURCE)):
        pairs = {(entry.memory_id, entry.other_id) for entry in entries}
        saved = Source.objects.filter(memory__in={memory for memory, _ in pairs})
        added = [s.pk for s in saved if (s.memory_id, s.evidence_id) in pairs]
        Source.objects.filter(pk__in=added).delete()
    for entries in _newest_first(journal.filter(action=Action.CREATE)):
        Memory.objects.filter(pk__in=[entry.memory_id for entry in entries]).delete()
        for entry in entries:  # Its words are now in the journal alone, where forgetting must look.
            entry.rests_on = entry.after["sources"]
        Change.objects.bulk_update(entries, ["rests_on"], batch_size=100)


def _batches(ids: list[UUID]) -> list[list[UUID]]:
    return [ids[start : start + BATCH_SIZE] for start in range(0, len(ids), BATCH_SIZE)]


def _newest_first(journal: QuerySet[Change]) -> Iterator[list[Change]]:
    rest = journal = journal.order_by("-pk")
    while entries := list(rest[:BATCH_SIZE]):
        yield entries
        rest = journal.filter(pk__lt=entries[-1].pk)


def _restore_fields(entries: Sequence[Change]) -> None:
    values: dict[UUID, dict[str, object]] = defaultdict(dict)
    for entry in entries:
        values[entry.memory_id] |= deserialize_fields(Memory, entry.before)
    alike = defaultdict(list)
    for pk, fields in values.items():
        alike[frozenset(fields)].append(Memory(pk=pk, **fields))
    for names, rows in alike.items():
        Memory.objects.bulk_update(rows, names, batch_size=100)


def _reattach(entries: Sequence[Change]) -> None:
    """The links and sources of dropped notes, where their other ends are still there."""
    links = [Link(**deserialize_fields(Link, row)) for e in entries for row in e.before["links"]]
    sources = [
        Source(**deserialize_fields(Source, row)) for e in entries for row in e.before["sources"]
    ]
    ends: dict[Link | Source, set[UUID | None]] = {
        **{link: {link.source_id, link.target_id, link.fact_id} - {None} for link in links},
        **{source: {source.memory_id, source.evidence_id} for source in sources},
    }
    named = Memory.objects.filter(pk__in=set().union(*ends.values()))
    there = set(named.values_list("pk", flat=True))
    Link.objects.bulk_create([row for row in links if ends[row] <= there], ignore_conflicts=True)
    Source.objects.bulk_create([s for s in sources if ends[s] <= there], ignore_conflicts=True)
