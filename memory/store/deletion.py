"""Forgetting: deletes memories, and deletes or hides whatever could bring them back."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, JSONField, Max, Q, QuerySet, Value
from django.db.models.expressions import CombinedExpression
from django.utils import timezone

from memory.models import Hidden, Kind, Layer, Link, Memory, Origin, ReviewStatus, Source
from memory.models.memory import GENERATED_ORIGINS
from memory.store.episodes import ASSISTANT
from memory.store.journal import purge_dropped_notes, purge_journal
from memory.store.links import MERGED_INTO
from memory.store.queries import accessible_memories, reworded_q
from memory.store.remainders import inherit_facts, remainder
from memory.store.superseded import dependent_answers
from memory.store.twins import (
    Claims,
    OwnedClaim,
    claims_of,
    other_traits,
    sort_facts,
    twin_facts,
    twin_messages,
)
from memory.store.versions import with_duplicates, with_successors, with_wordings
from memory.store.writes import MAX_BATCH, write_memories
from memory.text.claims import keywords
from tenants.audit import audit_each, lock_tenant
from tenants.errors import Forbidden, NotFound
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped

DELETED_TEXT = "(This message was deleted with its conversation.)"
# In the metadata of an answer that is hidden only for what its prompt held. It shows no trace of
# what was forgotten, so its own conversation may go on with it.
PRECAUTION = "hidden_as_precaution"


def require_changeable(scope: Scope, memory: Memory) -> None:
    """A shared skill steers everyone's agent, so no ordinary member may change or delete it."""
    if (
        memory.kind == Kind.SKILL
        and not memory.person_id
        and scope.person_id
        and not scope.is_admin
    ):
        raise Forbidden("Only an admin can change or delete a shared skill.")


def forget(
    scope: Scope, *, memory_ids: Collection[UUID], keep_later: bool = False, about: str = ""
) -> int:
    """Delete these, all or none, and what was made only of them. Returns the number deleted.

    A fact goes in all its wordings, with the values that have taken its place, so the id of any
    version ends the current one. Whatever told it, says the same or may repeat it leaves recall.

    Args:
        keep_later: Spare those later values.
        about: What is meant in the messages among these. What else they told stays.
    """
    with scoped(scope):
        lock_tenant(scope)
        named = list(accessible_memories(scope).filter(pk__in=memory_ids))
        if missing := set(memory_ids) - {memory.pk for memory in named}:
            raise NotFound(f"There is no memory {min(missing)}.")
        for memory in named:
            require_changeable(scope, memory)
        named = with_wordings(named) if keep_later else with_successors(named)
        claims = claims_of(named, about=about)
        if not about:
            return remove(scope, named, claims=claims)
        named, hiding = _spare_other_facts(named, Claims(scope, claims))
        return remove(scope, named, claims=claims, hiding=hiding, in_part=True)


def _spare_other_facts(named: list[Memory], claims: Claims) -> tuple[list[Memory], list[Memory]]:
    """What to delete, and the messages that are hidden instead since other facts rest on them."""
    hiding, meant = [], list[Memory]()
    for message in (each for each in named if each.kind == Kind.EPISODE):
        matching, others = sort_facts(message, claims)
        if set(others) - set(named):
            hiding.append(message)
            meant += matching
    # A shared fact that someone else told too, and a fact that was edited since, stand without it.
    supported = Source.objects.exclude(evidence__in=named).values("memory")
    stale = Memory.objects.filter(~reworded_q(), pk__in=[fact.pk for fact in meant])
    stale = stale.exclude(person=None, pk__in=supported)
    return with_wordings([*(each for each in named if each not in hiding), *stale]), hiding


def preview_forget(scope: Scope, ids: list[UUID], **options: Any) -> dict[str, set[UUID]]:
    """The affected ids by audit action. It runs `forget` and rolls back, so the two agree."""
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id)
    touched = defaultdict(set)
    with scoped(scope):
        lock_tenant(scope)
        last = entries.aggregate(last=Max("sequence", default=0))["last"]
        with transaction.atomic():
            forget(scope, memory_ids=ids, **options)
            for entry in entries.filter(sequence__gt=last, action__startswith="memory."):
                touched[entry.action].add(UUID(entry.target))
            transaction.set_rollback(True)
    return touched


def remove(
    scope: Scope,
    named: Collection[Memory],
    *,
    claims: Collection[OwnedClaim] = (),
    hiding: Collection[Memory] = (),
    keeping: Collection[Memory] = (),
    in_part: bool = False,
) -> int:
    """The cascade of every forgetting and edit. Call it with the tenant locked.

    Args:
        named: What to delete.
        claims: What no other message may go on saying.
        hiding: Messages to hide, as if they had told one of these.
        keeping: Those of `named` whose rows stay, though all that repeats them goes.
        in_part: Of the messages in `named` and `hiding`, only the claims are meant.
    """
    meant = Claims(scope, claims)
    told = {*hiding, *_episodes_that_told(named), *twin_messages(meant)}
    facts = [memory for memory in named if memory.kind == Kind.FACT]
    if twins := with_wordings(twin_facts(scope, facts, told)):
        named = [*named, *twins]
        told |= set(_episodes_that_told(twins))
    # An allergy must not leave the profile because an address in its message was forgotten.
    partly = told | {*named} if in_part else told - {*named, *hiding}
    spared = [(x, spans) for x in partly if (spans := other_traits(x, meant))]
    _mark_as_learned([memory for memory in named if memory.kind == Kind.EPISODE])
    gone, hidden = _cascade(scope, list(named), list(told))
    words = frozenset[str]().union(*(keywords(each.content) for each in (*named, *hiding)))
    _hide(scope, hidden, holding=_holding(hidden, origins={*gone, *told}, words=words))
    deleted = [memory.pk for memory in set(gone) - set(keeping)]
    purge_journal(scope, memory_ids=[*deleted, *(memory.pk for memory in hidden)])
    Memory.objects.filter(pk__in=deleted).delete()
    audit_each(scope, "memory.deleted", deleted)
    for batch in range(0, len(spared), MAX_BATCH):
        messages = spared[batch : batch + MAX_BATCH]
        drafts = [remainder(message, spans, separator="\n") for message, spans in messages]
        written = write_memories(replace(scope, person_id=None), drafts)
        for (message, _), rest in zip(messages, written, strict=True):
            inherit_facts(message, rest.memory)
    return len(deleted)


def hide_dependent_answers(scope: Scope, passages: list[Memory]) -> None:
    """Before passages go: hide the answers that may repeat them, and delete their summaries."""
    remove(scope, passages, keeping=passages)


def hide_as_precaution(answers: QuerySet[Memory]) -> None:
    mark = CombinedExpression(F("metadata"), "||", Value({PRECAUTION: True}, JSONField()))
    answers.exclude(hidden=Hidden.FORGOTTEN).update(
        hidden=Hidden.FORGOTTEN, metadata=mark, updated_at=timezone.now()
    )


def forget_thread(scope: Scope, *, thread: str, remembered: Collection[UUID] = ()) -> int:
    """Forget the person's episodes and notes of a thread, and the private facts told only there.

    What was also said in another thread stays there.

    Args:
        remembered: Memories that were written in the thread, and may have no source to show it.
    """
    own = Memory.objects.filter(tenant=scope.tenant_id, person=scope.person_id)
    unsourced = Q(pk__in=remembered, kind=Kind.FACT, origin=Origin.STATED, sources=None)
    with scoped(scope):
        lock_tenant(scope)
        if not thread:
            return 0
        purge_dropped_notes(scope, thread=thread)
        named = [*own.filter(thread=thread), *own.filter(unsourced)]
        _leave_stubs([memory.pk for memory in named])
        return remove(scope, with_duplicates(named))


def _episodes_that_told(memories: Collection[Memory]) -> QuerySet[Memory]:
    facts = [memory for memory in memories if memory.kind == Kind.FACT]
    return Memory.objects.filter(uses__memory__in=facts, kind=Kind.EPISODE).distinct()


def _mark_as_learned(episodes: Collection[Memory]) -> None:
    """A private fact that these asked to be remembered goes with its last source, as others do."""
    asked = Source.objects.filter(
        evidence__in=episodes, evidence__sequence__lt=F("memory__sequence")
    )
    stated = Memory.objects.filter(kind=Kind.FACT, origin=Origin.STATED, person__isnull=False)
    stated.filter(pk__in=asked.values("memory")).update(origin=Origin.EXTRACTED)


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


def _cascade(
    scope: Scope, named: list[Memory], told: list[Memory]
) -> tuple[list[Memory], set[Memory]]:
    """What to delete, and what to hide. A summary may quote an answer, and an answer a summary."""
    quoting = set(told)
    while True:
        gone = _with_dependants(scope, named, quoting=list(quoting))
        echoes = set(dependent_answers([*gone, *told]))
        if echoes <= quoting:
            return gone, quoting - set(gone)
        quoting |= echoes


def _with_dependants(scope: Scope, memories: list[Memory], quoting: list[Memory]) -> list[Memory]:
    """Add what has no other source, summaries that may quote these, and entities left unnamed."""
    gone = {memory.pk: memory for memory in memories}
    # A shared skill holds nobody's words. Once reviewed, it outlives the chats behind it.
    reviewed = Q(kind=Kind.SKILL, person=None) & ~Q(skill__status=ReviewStatus.DRAFT)
    made = Memory.objects.filter(~reviewed, origin__in=GENERATED_ORIGINS)
    owners = {scope.person_id, *(memory.person_id for memory in memories)} - {None}
    made = made.filter(~Q(kind=Kind.FACT) | Q(person=None) | Q(person__in=owners))
    # A message that its remainder has replaced is no second source.
    times = [memory.occurred_at for memory in memories if memory.kind == Kind.EPISODE]
    replaced = Q(evidence__hidden=Hidden.FORGOTTEN, evidence__occurred_at__in=times)
    while True:
        supported = Source.objects.exclude(Q(evidence__in=gone) | replaced).values("memory")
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
        more = {m.pk: m for m in with_duplicates(found) if m.pk not in gone}
        if not more:
            return list(gone.values())
        gone |= more


def _holding(hidden: set[Memory], *, origins: set[Memory], words: frozenset[str]) -> set[Memory]:
    """Those that show what is forgotten, and did not merely come later in a conversation.

    An answer does if it has one of the words, or is of the turn that told or first recalled it.
    """
    turns = {memory.run_id for memory in origins if memory.run_id}
    recalled = Source.objects.filter(memory__in=hidden, evidence__in=origins).exclude(
        evidence__kind=Kind.EPISODE, evidence__thread=F("memory__thread")
    )
    first = recalled.order_by("evidence", "memory__thread", "memory__sequence")
    recalling = set(first.distinct("evidence", "memory__thread").values_list("memory", flat=True))
    return {
        each
        for each in hidden
        if each.speaker != ASSISTANT
        or each.run_id in turns
        or each.pk in recalling
        or words & keywords(each.content)
    }


def _hide(scope: Scope, hidden: set[Memory], *, holding: set[Memory]) -> None:
    audit_each(scope, "memory.hidden", [x.pk for x in hidden if x.hidden != Hidden.FORGOTTEN])
    hide_as_precaution(Memory.objects.filter(pk__in=[each.pk for each in hidden - holding]))
    unmarked = CombinedExpression(F("metadata"), "-", Value(PRECAUTION), JSONField())
    ids = [x.pk for x in holding if x.hidden != Hidden.FORGOTTEN or PRECAUTION in x.metadata]
    Memory.objects.filter(pk__in=ids).update(
        hidden=Hidden.FORGOTTEN, metadata=unmarked, updated_at=timezone.now()
    )
