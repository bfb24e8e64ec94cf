"""Selects what a prompt gets for a message: the best passages that fit a token budget."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.index.embedding import Embedder
from memory.index.features import ASSISTANT, USER, passage_spans
from memory.models import Kind, Layer, Memory
from memory.recall.question import is_small_talk
from memory.recall.search import Recalled, recall
from memory.store.criteria import NO_CRITERIA, Criteria
from memory.store.queries import active_memories
from memory.store.quotes import DATE_TOKENS, quote_tokens
from memory.text.statements import is_correction, is_personal, states_something
from memory.text.words import fold_text
from tenants.prepared import prepared
from tenants.scope import Scope, scoped

MAX_RESULTS = 200
RANKED, DEPTH = 150, 60  # More than a budget holds, and the candidates from each retriever.
CORRECTED_HITS, CORRECTED_WITHIN = 3, timedelta(days=1)

ABOUT_PERSON, LAST_CONVERSATION = "about_person", "last_conversation"
_ASKS_ABOUT_PERSON = re.compile(
    r"\b(?:(?:know|remember|learn(?:ed|t)|stored|told you) about (?:me|myself)|who am i"
    r"|tell me about myself|weisst du uber mich|sabes (?:de|sobre) mi|sais(?:-tu)? (?:de|sur) moi)"
    r"(?: so far| already| now)?\W*$|^\W*what do you remember\W*$"
)
_ASKS_LAST_CONVERSATION = re.compile(
    r"\b(?:(?:we|i) (?:leave|left) off|we (?:leave|left) (?:things|it)|where were we"
    r"|what were we (?:talking about|discussing|working on|doing)"
    r"|what did we (?:talk about|discuss|do|decide) (?:last time|earlier)"
    r"|(?:was|recap|summari[sz]e) (?:our|the|my) (?:last|previous) (?:conversation|chat)(?: about)?"
    r"|stehen ?geblieben|nos quedamos|en etions-nous)(?: last time| yesterday| before)?\W*$"
)
_WE = re.compile(r"\b(?:we|our|wir|unser\w*|nuestr\w+|nous|notre)\b", re.I)
_MENTIONS_LAST_TIME = re.compile(r"\b(?:last time|earlier|(?:last|previous) (?:conversation|chat))")
LAST_TURNS = 2  # A question about "last time" also gets the latest exchange.


@dataclass(frozen=True)
class Selection:
    found: list[Recalled] = field(default_factory=list)
    is_cut: bool = False  # Some that match did not fit.
    listing: str = ""  # ABOUT_PERSON or LAST_CONVERSATION, if that was asked for.


@dataclass(frozen=True, kw_only=True)
class Selector:
    """Searches one person's memory, under one set of options.

    Attributes:
        fill: Use spare room for what is nearest, though it may not be relevant.
        skip: Memories that must not be selected.
    """

    scope: Scope
    layers: Collection[str] = (Layer.SEMANTIC, Layer.EPISODIC, Layer.PROSPECTIVE)
    fill: bool = True
    limit: int | None = None
    max_episodes: int | None = None
    min_importance: float = 0
    hops: int = 1
    outside_thread: str = ""
    skip: Collection[UUID] = ()
    criteria: Criteria = NO_CRITERIA
    embedder: Embedder | None = None

    def for_message(self, message: str, token_budget: float) -> Selection:
        folded = fold_text(message)
        if _ASKS_ABOUT_PERSON.search(folded):
            return replace(self._pack(self._about_person(), token_budget), listing=ABOUT_PERSON)
        if _ASKS_LAST_CONVERSATION.search(folded):
            last = self._pack(self._last_conversation(), token_budget)
            return replace(last, listing=LAST_CONVERSATION)
        if is_small_talk(message):
            return Selection()
        ranked = self.ranked(message, limit=RANKED, depth=DEPTH)
        wanted = [
            x for x in self._with_corrections(ranked) if x.relevant or (self.fill and not x.filler)
        ]
        # A score is a log of odds, so this orders passages by their odds for each token.
        wanted.sort(key=lambda x: math.log(quote_tokens(x.memory, x.span)) - x.score)
        if self.fill and _MENTIONS_LAST_TIME.search(folded):
            latest = self._last_conversation()[:LAST_TURNS]
            ranked_ids = {each.memory.pk for each in ranked if each.relevant}
            wanted[:0] = [
                replace(x, why=("Said last time",), relevant=False)
                for x in latest
                if x.memory.pk not in ranked_ids
            ]
        selection = self._pack(wanted, token_budget)
        # With so many matches, the retrievers may have stopped short of others.
        return (
            replace(selection, is_cut=True)
            if sum(x.relevant for x in ranked) >= DEPTH
            else selection
        )

    def ranked(
        self,
        query: str,
        *,
        limit: int = MAX_RESULTS,
        depth: int | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Recalled]:
        if not self.layers:
            return []
        found = recall(
            self.scope,
            query,
            limit=limit,
            depth=depth,
            layers=self.layers,
            min_importance=self.min_importance,
            hops=self.hops,
            outside_thread=self.outside_thread,
            where=self.criteria.where,
            since=since or self.criteria.since,
            until=until or self.criteria.until,
            embedder=self.embedder,
        )
        return [each for each in found if each.memory.pk not in self.skip]

    def latest(
        self, since: datetime | None = None, until: datetime | None = None
    ) -> list[Recalled]:
        """Facts and messages, newest first."""
        rows = self._active().filter(kind__in=[Kind.FACT, Kind.EPISODE])
        rows = rows.filter(occurred_at__gte=since) if since else rows
        return self._listed(rows.filter(occurred_at__lt=until) if until else rows, "From that time")

    def _about_person(self) -> list[Recalled]:
        own = self._active().filter(person=self.scope.person_id)
        facts = self._listed(own.filter(kind=Kind.FACT), ABOUT_PERSON)
        facts.sort(key=lambda each: -each.memory.importance)
        unread = own.filter(kind=Kind.EPISODE).exclude(uses__memory__kind=Kind.FACT)
        said = self._listed(unread.exclude(speaker=ASSISTANT), ABOUT_PERSON)
        texts = ((each, each.memory.content) for each in said)
        return facts + [
            each
            for each, text in texts
            if states_something(text) and (is_personal(text) or _WE.search(text))
        ]

    def _last_conversation(self) -> list[Recalled]:
        """The latest one that did more than greet, or ask this."""
        own = self._active().filter(person=self.scope.person_id, kind=Kind.EPISODE)
        turns = self._listed(own, LAST_CONVERSATION)
        for said in (each.memory for each in turns if each.memory.speaker != ASSISTANT):
            is_about_memory = _ASKS_LAST_CONVERSATION.search(fold_text(said.content))
            if not is_about_memory and not is_small_talk(said.content):
                return [each for each in turns if each.memory.thread == said.thread]
        return []

    def _with_corrections(self, ranked: list[Recalled]) -> list[Recalled]:
        """Add the message that followed a hit, if it corrects something.

        "We switched to Innocent" has no word in common with the question, or with what it corrects.
        """
        hits = [x for x in ranked if x.relevant and not x.filler][:CORRECTED_HITS]
        times = [hit.memory.occurred_at for hit in hits]
        periods = [moment for at in times for moment in (at, at + CORRECTED_WITHIN)]
        if not (hits and Layer.EPISODIC in self.layers):
            return ranked
        with scoped(self.scope):
            said = _said_within(self.scope, self.outside_thread, *periods)
            said = self.criteria.among(self.scope, said)
        later = [x for x in said if x.pk not in self.skip and x.importance >= self.min_importance]
        by_id = {each.memory.pk: each for each in ranked}
        for hit in reversed(hits):
            following = (x for x in later if x.occurred_at > hit.memory.occurred_at)
            memory = next((x for x in following if states_something(x.content)), None)
            if memory and len(passage_spans(memory)) == 1 and is_correction(memory.content):
                known = by_id.get(memory.pk) or Recalled(memory, 0, ("May correct a match",))
                by_id[memory.pk] = replace(known, score=max(known.score, hit.score), relevant=True)
        return list(by_id.values())

    def _pack(self, wanted: Iterable[Recalled], room: float) -> Selection:
        found, seen, days, is_cut, episodes = list[Recalled](), set(), set[object](), False, 0
        for each in wanted:
            memory = each.memory
            day = memory.occurred_at.astimezone(self.scope.tenant.zone).date()
            heading = (day, memory.speaker == ASSISTANT)
            cost = quote_tokens(memory, each.span) - DATE_TOKENS * (heading in days)
            words = (memory.content.casefold(), memory.speaker, day)
            if words in seen:
                continue
            seen.add(words)
            is_episode = memory.kind == Kind.EPISODE
            is_full = len(found) == self.limit or (is_episode and episodes == self.max_episodes)
            if is_full or cost > room:
                is_cut |= each.relevant
            else:
                found.append(each)
                days.add(heading)
                room, episodes = room - cost, episodes + is_episode
        return Selection(found, is_cut)

    def _active(self) -> QuerySet[Memory]:
        rows = active_memories(self.scope).exclude(pk__in=self.skip)
        rows = rows.filter(layer__in=self.layers, importance__gte=self.min_importance)
        return rows.exclude(thread=self.outside_thread) if self.outside_thread else rows

    def _listed(self, rows: QuerySet[Memory], why: str) -> list[Recalled]:
        with scoped(self.scope):
            rows = self.criteria.narrow(self.scope, rows)
            newest = list(rows.order_by("-occurred_at", "-sequence")[:MAX_RESULTS])
        return [Recalled(memory, 1, (why,)) for memory in newest]


@prepared
def _said_within(scope: Scope, outside_thread: str, *periods: datetime) -> QuerySet[Memory]:
    """`periods` are starts and ends, by turns."""
    within = Q(pk__in=[])
    for start, end in zip(periods[::2], periods[1::2], strict=True):
        within |= Q(occurred_at__gt=start, occurred_at__lt=end)
    said = active_memories(scope).filter(
        within, layer=Layer.EPISODIC, person=scope.person_id, speaker=USER
    )
    said = said.exclude(thread=outside_thread) if outside_thread else said
    return said.order_by("occurred_at")[:RANKED]
