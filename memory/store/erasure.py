"""Erasing a person: deletes what they wrote for everyone, and what was derived from their words."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from memory.index import partitions
from memory.models import (
    Author,
    Change,
    Kind,
    Link,
    Memory,
    Origin,
    ReviewStatus,
    Sketch,
    Source,
    Watermark,
)
from memory.models.memory import GENERATED_ORIGINS
from memory.store.deletion import hide_as_precaution
from memory.store.episodes import ASSISTANT
from memory.store.journal import purge_journal
from memory.store.links import MENTIONS
from tenants.privacy.erasure import Erasure

# A skill that has been in use is the tenant's own, as is a rejection of one that nobody wrote.
_ADOPTED_SKILL = Q(
    skill__status__in=[ReviewStatus.APPROVED, ReviewStatus.RETIRED],
    skill__reviewed_at__isnull=False,
) | Q(origin=Origin.DERIVED, skill__status=ReviewStatus.REJECTED)


@dataclass(frozen=True)
class Exposure:
    """Another person's answer, and the texts of the memories in its prompt that go and stay."""

    answer: Memory
    erased: set[str]
    staying: list[str]


def erase_derived(erasure: Erasure, repeats: Callable[[Exposure], bool]) -> list[UUID]:
    """Returns the ids of other people's runs whose answers `repeats` something erased."""
    tenant_id, person_id = erasure.scope.tenant_id, erasure.person_id
    if person_id is None:
        _evict_on_commit(Q(tenant=tenant_id))
        return []
    edits = list(_own_edits(person_id))
    gone = _with_derived(person_id, {edit.pk for edit in edits})
    exposures = _exposures(person_id, gone)
    echoes = {each.answer.pk for each in exposures}
    repeating = {each.answer.pk: each.answer.run_id for each in exposures if repeats(each)}
    summaries = Memory.objects.filter(kind=Kind.SUMMARY, sources__evidence__in=echoes)
    if more := {*repeating, *summaries.values_list("pk", flat=True)}:
        gone = _with_derived(person_id, gone | more)
    _evict_on_commit(Q(memory__person=person_id))
    _evict_on_commit(Q(memory__in=gone))
    _purge_journal(erasure, gone | echoes)
    erasure.delete(Watermark.objects.filter(tenant=tenant_id, name__contains=str(person_id)))
    erasure.delete(Link.objects.filter(tenant=tenant_id, author_id=person_id))
    _pass_on_to_other_tellers(person_id)
    _take_back(edits)
    erasure.delete(Memory.objects.filter(pk__in=gone))
    # These repeat nothing that went, and may still say it in other words.
    hide_as_precaution(Memory.objects.filter(pk__in=echoes))
    return [run_id for run_id in repeating.values() if run_id]


def _other_authors(person_id: UUID) -> Exists:
    return Exists(Author.objects.filter(memory=OuterRef("pk")).exclude(person=person_id))


def _own_edits(person_id: UUID) -> QuerySet[Memory]:
    """Their wordings of shared facts that nobody else has said. The latest comes first."""
    edits = Memory.objects.filter(
        authors__person=person_id, authors__is_first=True, kind=Kind.FACT, origin=Origin.EDITED
    )
    told = Source.objects.filter(memory=OuterRef("pk"), evidence__kind=Kind.EPISODE)
    told_by_others = Exists(told.exclude(evidence__person=person_id))
    return edits.filter(~_other_authors(person_id), ~told_by_others).order_by("-sequence")


def _take_back(edits: list[Memory]) -> None:
    """The wording that each replaced holds again, for as long as the edit did."""
    for edit in edits:
        edit.refresh_from_db(fields=["valid_to"])
        replaced = Memory.objects.filter(uses__memory=edit, lineage=edit.lineage)
        replaced.filter(valid_to=edit.occurred_at).update(valid_to=edit.valid_to)


def _with_derived(person_id: UUID, gone: set[UUID]) -> set[UUID]:
    """`gone`, plus the memories, not the person's own, that rest on nothing but it and them."""
    others = Memory.objects.exclude(person=person_id).exclude(_ADOPTED_SKILL)
    theirs = Author.objects.filter(person=person_id)
    wrote_first = Exists(theirs.filter(memory=OuterRef("pk"), is_first=True))
    # No source can stand in for whoever wrote one of these.
    plain = others.filter(pk__in=theirs.values("memory")).exclude(kind__in=[Kind.FACT, Kind.ENTITY])
    gone = gone | set(plain.filter(wrote_first).values_list("pk", flat=True))
    others = others.filter(~_other_authors(person_id)).exclude(kind=Kind.EPISODE)
    while True:

        def lost(end: str, ids: Collection[UUID] = gone) -> Q:
            return Q(**{f"{end}__person": person_id}) | Q(**{f"{end}__in": ids})

        sources = Source.objects.filter(memory=OuterRef("pk"))
        # An association that consolidation drew names nothing, and would keep both of its ends.
        naming = Link.objects.filter(
            Q(Q(relation=MENTIONS) | ~Q(origin=Origin.DERIVED), target=OuterRef("pk"))
            | Q(origin=Origin.STATED, person=None, fact=None, source=OuterRef("pk"))
        )
        still_named = naming.exclude(lost("source")).exclude(lost("fact"))
        still_named = still_named.exclude(person=person_id).exclude(author_id=person_id)
        supported = Exists(sources.exclude(lost("evidence")))
        # What a program stated stays, if the person only said it again afterwards.
        told_first = Exists(sources.filter(evidence__sequence__lt=OuterRef("sequence")))
        orphan = ~supported & (Q(origin__in=GENERATED_ORIGINS) | told_first | wrote_first)
        resting = Source.objects.filter(lost("evidence")).values("memory")
        touched = others.filter(pk__in=resting.union(theirs.values("memory")))
        named = Link.objects.filter(lost("source")).values("target")
        found = [
            touched.filter(Q(kind=Kind.SUMMARY) | orphan).exclude(kind=Kind.ENTITY),
            touched.filter(orphan, ~Exists(still_named), kind=Kind.ENTITY),
            others.filter(
                ~supported,
                ~Exists(still_named),
                kind=Kind.ENTITY,
                origin__in=GENERATED_ORIGINS,
                pk__in=named,
            ),
        ]
        more = {pk for rows in found for pk in rows.values_list("pk", flat=True)} - gone
        if not more:
            return gone
        gone = gone | more


def _pass_on_to_other_tellers(person_id: UUID) -> None:
    """What the person was first to say would now pass for a program's, and outlive the others."""
    told = Source.objects.filter(
        evidence__person=person_id, evidence__sequence__lt=F("memory__sequence")
    )
    wrote = Author.objects.filter(person=person_id, is_first=True)
    begun = Memory.objects.filter(pk__in=told.values("memory").union(wrote.values("memory")))
    begun = begun.filter(person=None, kind__in=[Kind.FACT, Kind.ENTITY])
    begun.filter(~_other_authors(person_id), origin=Origin.STATED).update(origin=Origin.EXTRACTED)
    Author.objects.filter(memory__in=begun).update(is_first=True)


def _exposures(person_id: UUID, gone: set[UUID]) -> list[Exposure]:
    """Other people's answers that had any of `gone` in their prompt."""
    first = Source.objects.filter(evidence__in=gone, memory__kind=Kind.EPISODE)
    first = first.exclude(memory__person=person_id)
    shown: dict[UUID, set[str]] = defaultdict(set)
    for answer_id, content in first.values_list("memory", "evidence__content").iterator():
        shown[answer_id].add(content)
    # An answer names the one before it, in place of all that that one was shown.
    threads = first.exclude(memory__thread="").values("memory__thread")
    sources = Source.objects.filter(memory__thread__in=threads, memory__speaker=ASSISTANT)
    chain = sources.filter(evidence__speaker=ASSISTANT, evidence__thread=F("memory__thread"))
    for later, earlier in chain.order_by("memory__position").values_list("memory", "evidence"):
        if earlier in shown:
            shown[later] |= shown[earlier]
    staying = defaultdict(list)
    rest = sources.exclude(evidence__in=gone).exclude(evidence__speaker=ASSISTANT)
    for thread, at, text in rest.values_list(
        "memory__thread", "memory__position", "evidence__content"
    ):
        staying[thread].append((at or 0, text))
    return [
        Exposure(
            x, shown[x.pk], [text for at, text in staying[x.thread] if at <= (x.position or 0)]
        )
        for x in Memory.objects.filter(pk__in=list(shown))
    ]


def _purge_journal(erasure: Erasure, gone: set[UUID]) -> None:
    """The person's own entries go by their privacy rule. Others' may depend on their memories."""
    journal = Change.objects.filter(tenant=erasure.scope.tenant_id)
    resting = journal.filter(rests_on__isnull=False).exclude(person=erasure.person_id)
    grounds = {pk for ids in resting.values_list("rests_on", flat=True) for pk in ids or ()}
    theirs = Memory.objects.filter(person=erasure.person_id, pk__in=grounds)
    before = journal.count()
    purge_journal(erasure.scope, memory_ids=[*gone, *theirs.values_list("pk", flat=True)])
    erasure.deleted[Change._meta.db_table] += before - journal.count()


def _evict_on_commit(sketches: Q) -> None:
    keys = list(Sketch.objects.filter(sketches).values_list("shelf", flat=True).distinct())
    transaction.on_commit(lambda: partitions.evict_partitions(keys))
