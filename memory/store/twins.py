"""Finds twins: memories that say the same as another, though nothing links them to it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from uuid import UUID

from django.db.models import Q

from memory.models import Kind, Memory, Source
from memory.store.episodes import USER
from memory.text.claims import (
    MIN_SHARE,
    Claim,
    Sentence,
    Text,
    is_negated,
    keywords,
    particulars,
    parts,
    sentences,
    statements,
)
from memory.text.equivalence import exact_terms
from memory.text.passages import TextSpan
from memory.text.statements import traits
from tenants.scope import Scope

MAX_ANCHORS = 40  # With more, a regular expression rules out too little to pay.
_MARKED_LETTERS = "\u00c0-\u024f\u1e00-\u1eff"

OwnedClaim = tuple[UUID | None, Claim]  # With no owner, it is looked for in everyone's words.


class Claims:
    """What is being forgotten, by a keyword that every restatement of each claim has."""

    def __init__(self, scope: Scope, claims: Collection[OwnedClaim]) -> None:
        self.scope = scope
        self.owners = {owner for owner, _ in claims}
        self.by_anchor: dict[str, list[OwnedClaim]] = defaultdict(list)
        counts = Counter(word for _, claim in claims for word in claim.words)
        for owner, claim in claims:
            words = sorted(claim.particulars or claim.words)
            self.by_anchor[min(words, key=lambda x: (counts[x], -len(x)))].append((owner, claim))

    def against(self, person_id: UUID | None, anchors: Iterable[str]) -> Iterable[Claim]:
        """As they apply to this person. A shared one is not what they say of themselves."""
        for anchor in anchors:
            for owner, claim in self.by_anchor.get(anchor, ()):
                if owner == person_id:
                    yield claim
                elif owner is None:
                    plural = any(subject.pronoun == "we" for subject in claim.subjects)
                    yield replace(claim, impersonal=plural or person_id != self.scope.person_id)

    def are_in(self, person_id: UUID | None, said: Iterable[Sentence]) -> bool:
        return any(
            claim.is_in(sentence)
            for sentence in said
            for claim in self.against(person_id, sentence.in_context)
        )


def claims_of(memories: Collection[Memory], *, about: str = "") -> set[OwnedClaim]:
    """What these facts and chat messages state. With `about`, a message's statements on that."""
    told, text_of = defaultdict(list), cache(Text)
    sources = Source.objects.filter(memory__in=memories, memory__kind=Kind.FACT)
    episodes = sources.filter(evidence__kind=Kind.EPISODE)
    for fact_id, message in episodes.values_list("memory", "evidence__content"):
        told[fact_id].append(text_of(message))
    claims: set[OwnedClaim] = set()
    for memory in memories:
        if memory.kind != Kind.FACT and memory.speaker != USER:
            continue
        said = statements(memory.content)
        if memory.kind != Kind.FACT and keywords(about):
            said = _on_topic(said, about)
        stated = [Claim.of(sentence) for sentence in said]
        for claim in list(stated):
            shorter = (claim.as_told_in(message) for message in told[memory.pk])
            stated += [x for x in shorter if len(x.words) >= MIN_SHARE * len(claim.words)]
        claims |= {(memory.person_id, claim) for claim in stated if claim.words}
    return claims


def _on_topic(said: list[str], about: str) -> list[str]:
    topic = Claim.of(about)
    found = {x: Sentence.of(x) for each in said for a, b in parts(each) for x in [each[a:b]]}
    scores = {x: (len(topic.words & y.words), not topic.is_unlike(y)) for x, y in found.items()}
    best = max(scores.values(), default=(0, False))
    return [each for each, score in scores.items() if score == best and best[0]]


def twin_messages(claims: Claims) -> list[Memory]:
    """The episodes, notes and summaries that restate one of these claims."""
    if not claims.by_anchor:
        return []
    rows = Memory.objects.filter(
        _may_hold(claims.by_anchor),
        tenant=claims.scope.tenant_id,
        kind__in=[Kind.EPISODE, Kind.NOTE, Kind.SUMMARY],
    )
    if None not in claims.owners:
        rows = rows.filter(person__in=claims.owners)
    twins = [
        pk
        for pk, person_id, content in rows.values_list("pk", "person", "content").iterator()
        if claims.are_in(person_id, sentences(content))
    ]
    return list(Memory.objects.filter(pk__in=twins))


def twin_facts(scope: Scope, facts: Collection[Memory], told: Collection[Memory]) -> list[Memory]:
    """Facts that say the same as these and were learned from these messages, but nobody else's."""
    known = defaultdict(list)
    for fact in facts:
        known[_gist(fact.content)].append(fact)
    learned = Memory.objects.filter(kind=Kind.FACT, sources__evidence__in=told)
    return [
        other
        for other in learned.exclude(lineage__in=[fact.lineage for fact in facts]).distinct()
        for fact in known[_gist(other.content)]
        if other.person_id == fact.person_id
        or (fact.person_id is None and other.person_id == scope.person_id)
        if _same_roles(fact.content, other.content) and _restates(scope, fact, other)
    ]


def _restates(scope: Scope, fact: Memory, other: Memory) -> bool:
    claim = Claim.of(fact.content)
    said = [Sentence.of(other.content.replace("?", ""))]
    if fact.person_id == other.person_id or not claim.words:
        return not claim.words or not claim.is_unlike(said[0])
    return Claims(scope, [(fact.person_id, claim)]).are_in(other.person_id, said)


def sort_facts(message: Memory, claims: Claims) -> tuple[list[Memory], list[Memory]]:
    """The facts of a message that came from its parts with these claims, and its other facts."""
    text = Text(message.content)
    meant = _meant(message, text, claims)
    matching, others = list[Memory](), list[Memory]()
    for fact in Memory.objects.filter(kind=Kind.FACT, sources__evidence=message):
        origins = set(text.nearest(Claim.of(fact.content).as_told_in(text)))
        matches = claims.are_in(message.person_id, sentences(fact.content))
        (matching if matches or (origins and origins <= meant) else others).append(fact)
    return matching, others


def other_traits(message: Memory, claims: Claims) -> list[TextSpan]:
    """Where a person said something of themselves in a message, besides these claims."""
    is_said = message.kind == Kind.EPISODE and message.speaker == USER and not message.hidden
    if not is_said or not any(traits(message.content)):
        return []
    text = Text(message.content)
    if not (meant := _meant(message, text, claims)):
        return []  # The claims were put in other words, which any trait may be.
    gone = {at for span, part in text.parts.items() if part in meant for at in range(*span)}
    whole = [span for span, _ in traits(message.content) if gone.isdisjoint(range(*span))]
    settled = gone.union(*(range(*span) for span in whole))
    partial = [
        (start + first, start + last)
        for start, end in text.parts
        for (first, last), _ in traits(message.content[start:end])
        if start + first not in settled
    ]
    return sorted([*whole, *partial])


def _meant(message: Memory, text: Text, claims: Claims) -> set[Sentence]:
    """The parts that restate a claim, or come nearest to one."""
    owner = message.person_id
    meant = {part for part in text.parts.values() if claims.are_in(owner, [part])}
    for claim in claims.against(owner, claims.by_anchor):
        nearest = text.nearest(claim)
        meant.update(nearest)
        # A claim may run over several parts, each of which then says nothing else.
        if nearest and not claim.is_in(nearest[0]):
            around = (x for word in claim.words for x in text.by_word.get(word, [])[:1])
            meant.update(x for x in around if claim.overlap(x) == len(x.words))
    return meant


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
