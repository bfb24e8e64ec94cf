"""Erasing a person: deletes what was derived from their words, beyond their own memories."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from memory.index import partitions
from memory.models import (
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
from memory.store.episodes import ASSISTANT, USER
from memory.store.journal import purge_journal
from memory.store.links import MENTIONS
from memory.text.words import terms
from tenants.privacy.erasure import Erasure


def erase_derived(erasure: Erasure) -> list[UUID]:
    """Returns the ids of other people's runs whose answers repeated anything erased."""
    tenant_id, person_id = erasure.scope.tenant_id, erasure.person_id
    if person_id is None:
        _evict_on_commit(Q(tenant=tenant_id))
        return []
    passages = Memory.with_passages.filter(document__uploader=person_id)
    gone = _with_derived(person_id, set(passages.values_list("pk", flat=True)))
    shown = _words_shown(person_id, gone)
    echoes, repeating = set(shown), _repeating_answers(shown)
    summaries = Memory.objects.filter(kind=Kind.SUMMARY, sources__evidence__in=echoes)
    if more := {*repeating, *summaries.values_list("pk", flat=True)}:
        gone = _with_derived(person_id, gone | more)
    _evict_on_commit(Q(memory__person=person_id))
    _evict_on_commit(Q(memory__in=gone))
    _purge_journal(erasure, gone | echoes)
    erasure.delete(Watermark.objects.filter(tenant=tenant_id, name__contains=str(person_id)))
    _mark_as_extracted(person_id)
    erasure.delete(Memory.objects.filter(pk__in=gone))
    # These share no word with what went, and may still say it in others.
    hide_as_precaution(Memory.objects.filter(pk__in=echoes))
    return [run_id for run_id in repeating.values() if run_id]


def _with_derived(person_id: UUID, gone: set[UUID]) -> set[UUID]:
    """`gone`, plus the memories, not the person's own, whose only sources are it or theirs."""
    others = Memory.objects.exclude(person=person_id).exclude(kind=Kind.EPISODE)
    # A skill that was drafted from tool names, and reviewed since, is the tenant's own.
    others = others.exclude(
        origin=Origin.DERIVED, skill__status__in=set(ReviewStatus.values) - {ReviewStatus.DRAFT}
    )
    while True:

        def lost(end: str, ids: Collection[UUID] = gone) -> Q:
            return Q(**{f"{end}__person": person_id}) | Q(**{f"{end}__in": ids})

        sources = Source.objects.filter(memory=OuterRef("pk"))
        # An association that consolidation drew names nothing, and would keep both of its ends.
        naming = Link.objects.filter(
            Q(relation=MENTIONS) | ~Q(origin=Origin.DERIVED), target=OuterRef("pk")
        )
        still_named = naming.exclude(lost("source")).exclude(lost("fact")).exclude(person=person_id)
        supported = Exists(sources.exclude(lost("evidence")))
        # What a program stated stays, if the person only said it again afterwards.
        told_first = Exists(sources.filter(evidence__sequence__lt=OuterRef("sequence")))
        orphan = ~supported & (Q(origin__in=GENERATED_ORIGINS) | told_first)
        touched = others.filter(pk__in=Source.objects.filter(lost("evidence")).values("memory"))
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


def _mark_as_extracted(person_id: UUID) -> None:
    """Mark shared facts that the person stated as extracted, so they go with their other sources.

    With its first source gone, such a fact would pass for a fact that a program stated.
    """
    told = Source.objects.filter(
        evidence__person=person_id, evidence__sequence__lt=F("memory__sequence")
    )
    stated = Memory.objects.filter(person=None, kind=Kind.FACT, origin=Origin.STATED)
    stated.filter(pk__in=told.values("memory")).update(origin=Origin.EXTRACTED)


def _words_shown(person_id: UUID, gone: set[UUID]) -> dict[UUID, set[str]]:
    """Other people's answers that had any of `gone` in their prompt, each with its words."""
    first = Source.objects.filter(evidence__in=gone, memory__kind=Kind.EPISODE)
    first = first.exclude(memory__person=person_id)
    shown: dict[UUID, set[str]] = defaultdict(set)
    for answer_id, content in first.values_list("memory", "evidence__content").iterator():
        shown[answer_id].update(terms(content))
    # An answer names the one before it, in place of all that that one was shown.
    chain = Source.objects.filter(
        memory__thread__in=first.exclude(memory__thread="").values("memory__thread"),
        memory__speaker=ASSISTANT,
        evidence__speaker=ASSISTANT,
        evidence__thread=F("memory__thread"),
    )
    for later, earlier in chain.order_by("memory__position").values_list("memory", "evidence"):
        if earlier in shown:
            shown[later] |= shown[earlier]
    return shown


def _repeating_answers(shown: Mapping[UUID, set[str]]) -> dict[UUID, UUID | None]:
    """Answers, with their runs, that have a word of an erased memory which their question lacks."""
    repeating = {}
    for answer in Memory.objects.filter(pk__in=list(shown)).iterator():
        asked = Memory.objects.filter(run_id=answer.run_id, speaker=USER)
        question = asked.first() if answer.run_id else None
        own = terms(question.content) if question else []
        if shown[answer.pk].intersection(terms(answer.content)).difference(own):
            repeating[answer.pk] = answer.run_id
    return repeating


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
