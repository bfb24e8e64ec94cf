"""Forgetting: deletes memories, and deletes or hides whatever could bring them back."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import F, Max, Q
from django.utils import timezone

from memory.models import Hidden, Kind, Layer, Link, Memory, Origin, ReviewStatus, Source
from memory.models.memory import GENERATED_ORIGINS
from memory.store.edits import require_changeable
from memory.store.journal import purge_dropped_notes, purge_journal
from memory.store.links import MERGED_INTO
from memory.store.queries import accessible_memories
from memory.store.superseded import dependent_answers
from tenants.audit import audit_each, lock_tenant
from tenants.errors import NotFound
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped

DELETED_TEXT = "(This message was deleted with its conversation.)"


def forget(scope: Scope, *, memory_ids: Collection[UUID]) -> int:
    """Delete these, all or none, and what was made only of them. Returns the number deleted.

    The episodes that told a forgotten fact, and the answers that may repeat it, leave recall.
    """
    with scoped(scope):
        lock_tenant(scope)
        named = list(accessible_memories(scope).filter(pk__in=memory_ids))
        if missing := set(memory_ids) - {memory.pk for memory in named}:
            raise NotFound(f"There is no memory {min(missing)}.")
        for memory in named:
            require_changeable(scope, memory)
        named += _earlier_versions(named)
        named += _merged_duplicates(named)
        facts = [memory for memory in named if memory.kind == Kind.FACT]
        told = list(Memory.objects.filter(uses__memory__in=facts, kind=Kind.EPISODE).distinct())
        gone, hidden = _cascade(named, told)
        _hide(scope, hidden)
        purge_journal(scope, memory_ids=[memory.pk for memory in (*gone, *hidden)])
        Memory.objects.filter(pk__in=[memory.pk for memory in gone]).delete()
        audit_each(scope, "memory.deleted", [memory.pk for memory in gone])
    return len(gone)


def preview_forget(scope: Scope, ids: list[UUID]) -> dict[str, set[UUID]]:
    """The affected ids by audit action. It runs `forget` and rolls back, so the two agree."""
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id)
    touched = defaultdict(set)
    with scoped(scope):
        lock_tenant(scope)
        last = entries.aggregate(last=Max("sequence", default=0))["last"]
        with transaction.atomic():
            forget(scope, memory_ids=ids)
            for entry in entries.filter(sequence__gt=last, action__startswith="memory."):
                touched[entry.action].add(UUID(entry.target))
            transaction.set_rollback(True)
    return touched


def hide_dependent_answers(scope: Scope, passages: list[Memory]) -> None:
    """Before passages go: hide the answers that may repeat them, and delete their summaries."""
    gone, hidden = _cascade(passages, [])
    summaries = [memory.pk for memory in set(gone) - set(passages)]
    _hide(scope, hidden)
    purge_journal(scope, memory_ids=[*summaries, *(memory.pk for memory in hidden)])
    Memory.objects.filter(pk__in=summaries).delete()
    audit_each(scope, "memory.deleted", summaries)


def forget_thread(scope: Scope, *, thread: str) -> int:
    """Forget the episodes and notes that the scope's person has in a thread."""
    owned = Memory.objects.filter(tenant=scope.tenant_id, person=scope.person_id, thread=thread)
    with scoped(scope):
        lock_tenant(scope)
        if thread:
            purge_dropped_notes(scope, thread=thread)
        ids = list(owned.exclude(thread="").values_list("pk", flat=True))
        _leave_stubs(ids)
        return forget(scope, memory_ids=ids)


def _leave_stubs(episode_ids: list[UUID]) -> None:
    """Stub the sources of shared facts that the person stated, so that erasure still finds them."""
    asked = Source.objects.filter(
        evidence__in=episode_ids,
        evidence__person__isnull=False,
        evidence__sequence__lt=F("memory__sequence"),
        memory__person=None,
        memory__kind=Kind.FACT,
        memory__origin=Origin.STATED,
    )
    for source in list(asked.select_related("evidence")):
        said = source.evidence
        stub = Memory.objects.create(
            tenant_id=said.tenant_id,
            person_id=said.person_id,
            layer=Layer.EPISODIC,
            kind=Kind.EPISODE,
            content=DELETED_TEXT,
            hidden=Hidden.ARCHIVED,
            occurred_at=said.occurred_at,
            sequence=said.sequence,
        )
        Source.objects.create(tenant_id=said.tenant_id, memory_id=source.memory_id, evidence=stub)


def _earlier_versions(memories: list[Memory]) -> list[Memory]:
    """The versions that these were edited from, which hold nearly the same words."""
    found: list[Memory] = []
    while edited := [m for m in memories if m.kind == Kind.FACT and m.origin == Origin.EDITED]:
        earlier = Memory.objects.filter(
            uses__memory__in=edited, lineage__in=[memory.lineage for memory in edited]
        )
        memories = list(earlier.exclude(pk__in=[memory.pk for memory in found]).distinct())
        found += memories
    return found


def _merged_duplicates(memories: list[Memory]) -> list[Memory]:
    """The archived duplicates that were merged into these."""
    merges = Link.objects.filter(relation=MERGED_INTO, origin=Origin.DERIVED)
    archived = Memory.objects.filter(hidden=Hidden.ARCHIVED)
    found: list[Memory] = []
    while memories:
        merged = archived.filter(pk__in=merges.filter(target__in=memories).values("source"))
        memories = list(merged.exclude(pk__in=[memory.pk for memory in found]))
        found += memories
    return found


def _cascade(named: list[Memory], told: list[Memory]) -> tuple[list[Memory], set[Memory]]:
    """What to delete, and what to hide. A summary may quote an answer, and an answer a summary."""
    quoting = set(told)
    while True:
        gone = _with_dependants(named, quoting=list(quoting))
        echoes = set(dependent_answers([*gone, *told]))
        if echoes <= quoting:
            return gone, quoting - set(gone)
        quoting |= echoes


def _with_dependants(memories: list[Memory], quoting: list[Memory]) -> list[Memory]:
    """Add what has no other source, summaries that may quote these, and entities left unnamed."""
    gone = {memory.pk: memory for memory in memories}
    # A shared skill holds nobody's words. Once reviewed, it outlives the chats behind it.
    reviewed = Q(kind=Kind.SKILL, person=None) & ~Q(skill__status=ReviewStatus.DRAFT)
    made = Memory.objects.filter(~reviewed, origin__in=GENERATED_ORIGINS)
    while True:
        supported = Source.objects.exclude(evidence__in=gone).values("memory")
        orphans = made.filter(sources__evidence__in=gone).exclude(pk__in=supported)
        summaries = Memory.objects.filter(
            kind=Kind.SUMMARY, sources__evidence__in=[*gone, *(memory.pk for memory in quoting)]
        )
        naming = Link.objects.exclude(relation=MERGED_INTO)
        still_named = naming.exclude(source__in=gone).exclude(fact__in=gone).values("target")
        entities = made.filter(kind=Kind.ENTITY, links_in__source__in=gone).exclude(
            pk__in=still_named
        )
        found = [*orphans, *summaries, *entities]
        more = {m.pk: m for m in (*found, *_merged_duplicates(found)) if m.pk not in gone}
        if not more:
            return list(gone.values())
        gone |= more


def _hide(scope: Scope, episodes: Collection[Memory]) -> None:
    ids = [episode.pk for episode in episodes if episode.hidden != Hidden.FORGOTTEN]
    Memory.objects.filter(pk__in=ids).update(hidden=Hidden.FORGOTTEN, updated_at=timezone.now())
    audit_each(scope, "memory.hidden", ids)
