"""Finds twins: memories that say the same as another, though nothing links them to it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import Q

from memory.models import Kind, Memory, Source
from memory.store.episodes import USER
from memory.text.claims import (
    MIN_SHARE,
    Claim,
    is_negated,
    keywords,
    particulars,
    sentences,
    statements,
)
from memory.text.equivalence import exact_terms
from memory.text.statements import traits
from tenants.scope import Scope

MAX_ANCHORS = 40  # With more, a regular expression rules out too little to pay.
_MARKED_LETTERS = "\u00c0-\u024f\u1e00-\u1eff"

OwnedClaim = tuple[UUID | None, Claim]  # With no owner, it is looked for in everyone's words.


def claims_of(memories: Collection[Memory], *, about: str = "") -> set[OwnedClaim]:
    """What these facts and chat messages state. With `about`, a message's sentences on that."""
    told = defaultdict(list)
    sources = Source.objects.filter(memory__in=memories, memory__kind=Kind.FACT)
    episodes = sources.filter(evidence__kind=Kind.EPISODE)
    for fact_id, message in episodes.values_list("memory", "evidence__content"):
        told[fact_id].append(message)
    claims: set[OwnedClaim] = set()
    for memory in memories:
        stated = [Claim.of(sentence) for sentence in statements(memory.content)]
        if memory.kind == Kind.FACT:
            for claim in list(stated):
                shorter = (claim.as_told_in(message) for message in told[memory.pk])
                stated += [x for x in shorter if len(x.words) >= MIN_SHARE * len(claim.words)]
        elif memory.speaker != USER:
            continue
        elif topic := keywords(about):
            most = max((len(claim.words & topic) for claim in stated), default=0)
            stated = [claim for claim in stated if len(claim.words & topic) == most > 0]
        claims |= {(memory.person_id, claim) for claim in stated if claim.words}
    return claims


def twin_messages(scope: Scope, claims: Collection[OwnedClaim]) -> list[Memory]:
    """The episodes, notes and summaries that restate one of these claims."""
    by_anchor = defaultdict(list)
    for owner, claim in claims:
        by_anchor[claim.anchor].append((owner, claim))
    if not by_anchor:
        return []
    rows = Memory.objects.filter(
        _may_hold(by_anchor),
        tenant=scope.tenant_id,
        kind__in=[Kind.EPISODE, Kind.NOTE, Kind.SUMMARY],
    )
    if None not in (owners := {owner for owner, _ in claims}):
        rows = rows.filter(person__in=owners)
    twins = [
        pk
        for pk, person_id, content in rows.values_list("pk", "person", "content").iterator()
        if any(
            owner in (None, person_id) and claim.is_in(sentence)
            for sentence in sentences(content)
            for anchor in sentence.in_context
            for owner, claim in by_anchor.get(anchor, ())
        )
    ]
    return list(Memory.objects.filter(pk__in=twins))


def twin_facts(facts: Collection[Memory], messages: Collection[Memory]) -> list[Memory]:
    """Facts with the same keywords as these, which were learned from these messages."""
    known = defaultdict(list)
    for fact in facts:
        known[_gist(fact.content)].append(fact)
    learned = Memory.objects.filter(kind=Kind.FACT, sources__evidence__in=messages)
    return [
        other
        for other in learned.exclude(lineage__in=[fact.lineage for fact in facts]).distinct()
        for fact in known[_gist(other.content)]
        if fact.person_id in (None, other.person_id) and _same_roles(fact.content, other.content)
    ]


def other_traits(message: Memory, claims: Collection[OwnedClaim]) -> str:
    """What a person said of themselves in a message, besides these claims and what was learned."""
    said = [each.words for each in sentences(message.content)]
    about_claims = [
        words
        for _, claim in claims
        for words in said
        if 0 < len(words & claim.words) == max(len(each & claim.words) for each in said)
    ]
    if message.speaker != USER or message.hidden or not about_claims:
        return ""
    learned = Memory.objects.filter(kind=Kind.FACT, sources__evidence=message)
    known = [keywords(fact.content) & keywords(message.content) for fact in learned]
    found = (message.content[start:end] for (start, end), _ in traits(message.content))
    return "\n".join(
        trait
        for trait in found
        if not any(keywords(trait) <= words for words in about_claims)
        and not any(words and words <= keywords(trait) for words in (*about_claims, *known))
    )


def _gist(fact: str) -> tuple[object, ...]:
    return keywords(fact) or fact, frozenset(exact_terms(fact)), is_negated(fact)


def _same_roles(first: str, second: str) -> bool:
    """False for "Ana pays Bob" and "Bob pays Ana", whose first words do not count as names."""
    return particulars(first) <= particulars(second) or particulars(second) <= particulars(first)


def _may_hold(anchors: Iterable[str]) -> Q:
    """Rules out most texts in SQL. A stem may differ from its word in marks and its last letter."""
    starts = {anchor[: max(2, min(len(anchor) - 1, 5))] for anchor in anchors}
    if len(starts) > MAX_ANCHORS or not all(x.isascii() and x.isalnum() for x in starts):
        return Q()
    patterns = ("".join(f"[{letter}{_MARKED_LETTERS}]" for letter in x) for x in sorted(starts))
    return Q(content__iregex="|".join(patterns))
