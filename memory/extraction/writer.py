"""Writes what was found in an episode: facts, their entities and their links."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from django.utils import timezone

from memory.extraction.findings import (
    MAX_NAMES,
    FoundEntity,
    FoundFact,
    append_dates,
    mentions,
    plain,
    start_time,
)
from memory.extraction.supersession import Conflict, announces_change, assess
from memory.index.embedding import Embedder, Vectors, configured_embedder
from memory.models import Hidden, Kind, Link, Memory, Origin
from memory.store.deletion import forget
from memory.store.entities import Entity
from memory.store.facts import Fact, close_facts, versions_under_key
from memory.store.links import MENTIONS, link_memories
from memory.store.queries import active_memories, visible
from memory.store.writes import write_memory
from memory.text.equivalence import wording
from tenants.audit import lock_tenant
from tenants.models import STAFF_ROLES
from tenants.scope import Scope, scoped
from tenants.text import storable


@dataclass
class Learned:
    """The facts that an episode told, those that they replace, and new entities and links."""

    facts: list[Memory] = field(default_factory=list)
    superseded: list[Memory] = field(default_factory=list)
    entities: list[Memory] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def label_of(text: str) -> str:
    return re.sub(r"\W+", "_", text.strip().upper())[:60]


def may_share(scope: Scope, content: str, *, said: str) -> bool:
    """False if it names a private entity that the person did not name, as Mia for "my sister"."""
    private = visible(scope).filter(kind=Kind.ENTITY, person=scope.person_id)
    with scoped(scope):
        names = list(private.values_list("content", flat=True))
    exposed = any(mentions(content, name) and not mentions(said, name) for name in names)
    return scope.role in STAFF_ROLES and not exposed


def write_fact(
    scope: Scope, draft: Fact, *, replacing: Sequence[Memory], embedder: Embedder | None
) -> Memory:
    """Write a fact and close those that it replaces. A private fact never closes a shared one."""
    with scoped(scope):
        lock_tenant(scope)
        left = visible(scope).filter(pk__in=[fact.pk for fact in replacing]).order_by("-sequence")
        older = [fact for fact in left if draft.shared or fact.person_id]
        # Only one owner's facts can be versions of each other.
        previous = next((fact for fact in older if draft.shared == (fact.person_id is None)), None)
        if previous:
            draft = replace(draft, supersedes=previous.pk, label=draft.label or previous.label)
        fact = write_memory(scope, draft, embedder=embedder).memory
        if others := [each for each in older if each not in (previous, fact)]:
            close_facts(scope, others, at=draft.valid_from or timezone.now())
    return fact


class Extraction:
    """Validated findings, embedded and ready to save. The scope's person is the episode's.

    Args:
        found: Each fact, with the known facts that it has been shown to supersede.
    """

    def __init__(
        self,
        scope: Scope,
        episode: Memory,
        found: Sequence[tuple[FoundFact, Sequence[Memory]]],
        *,
        known: Sequence[Memory],
        shared_labels: Collection[str],
        metadata: Mapping[str, object] | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        self.scope, self.episode, self.shared_labels = scope, episode, shared_labels
        self.metadata = dict(metadata or {})
        self.by_words = {wording(fact.content): fact for fact in known}
        said_on = episode.occurred_at.astimezone(scope.tenant.zone).date()
        outdated = {wording(old.content) for _, older in found for old in older}
        self.found = [
            (_dated(fact, said_on), older)
            for fact, older in found
            # A model may report the old fact beside its correction, which would revive it.
            if wording(fact.content) not in outdated
        ]
        texts = [fact.content for fact, _ in self.found]
        texts += [each.name.strip() for fact, _ in self.found for each in _named_entities(fact)]
        self.embedder = _PrefetchedEmbedder(embedder or configured_embedder(scope), texts)

    def keep(self) -> Learned:
        """All or none. An episode that is forgotten or erased by now gives nothing."""
        learned, taken = Learned(), set[tuple[Memory, datetime | None]]()
        if not self.found:
            return learned
        source = Memory.objects.filter(pk=self.episode.pk).exclude(hidden=Hidden.FORGOTTEN)
        with scoped(self.scope):
            lock_tenant(self.scope)
            for found, older in self.found if source.exists() else ():
                draft = self._draft(found, older)
                # Two things that one message says of the same moment do not replace each other.
                older = [each for each in older if (each, draft.valid_from) not in taken]
                if draft.key and not self._may_take_key(draft, older, learned):
                    draft = replace(draft, key="")
                learned.superseded += versions_under_key(self.scope, draft) if draft.key else []
                fact = write_fact(self.scope, draft, replacing=older, embedder=self.embedder)
                taken |= {(each, draft.valid_from) for each in older}
                learned.facts.append(fact)
                learned.superseded += older
                self._link_entities(found, fact, learned)
            ended = Memory.objects.filter(pk__in=[x.pk for x in learned.superseded])
            starts = [fact.occurred_at for fact in learned.facts]
            learned.superseded = list(ended.filter(valid_to__in=starts))
        return learned

    def _draft(self, found: FoundFact, older: Sequence[Memory]) -> Fact:
        label, said_at = label_of(found.label), self.episode.occurred_at
        draft = Fact(
            found.content,
            label=label,
            importance=min(10, max(1, found.importance)),
            metadata=self.metadata,
            origin=Origin.EXTRACTED,
            sources=[self.episode.pk],
            valid_from=said_at,
        )
        if not older and (same := self.by_words.get(wording(found.content))):
            return replace(draft, content=same.content, shared=same.person_id is None)
        shared = label in self.shared_labels and may_share(
            self.scope, found.content, said=self.episode.content
        )
        start = start_time(found, said_at, self.scope.tenant.zone)
        if not older:
            start = min(start, said_at)  # A plan is worth recalling before its day.
        elif found.supersedes or announces_change(self.episode.content):
            # Or the older would count as the later.
            start = max([start, *(x.occurred_at for x in older if x.occurred_at <= said_at)])
        return replace(draft, shared=shared, key=found.key.strip().lower()[:200], valid_from=start)

    def _may_take_key(self, draft: Fact, older: Sequence[Memory], learned: Learned) -> bool:
        """Whether the key closes nothing but what the fact does supersede."""

        def is_version(other: Memory) -> bool:
            if other in older or wording(other.content) == wording(draft.content):
                return True
            if other in learned.facts and other.occurred_at == draft.valid_from:
                return False
            conflict = assess(other, draft.content, said=self.episode.content, claimed=True)
            return conflict is Conflict.CERTAIN

        return all(map(is_version, versions_under_key(self.scope, draft)))

    def _link_entities(self, found: FoundFact, fact: Memory, learned: Learned) -> None:
        entities = {
            wording(each.name): self._write_entity(each, fact, learned)
            for each in _named_entities(found)
        }
        edges = [(fact, MENTIONS, entity) for entity in entities.values()]
        for link in found.links[:MAX_NAMES]:
            source, target = entities.get(wording(link.source)), entities.get(wording(link.target))
            if source and target and source != target and plain(link.relation):
                edges.append((source, label_of(link.relation), target))
        for source, relation, target in edges:
            edge, created = link_memories(
                self.scope,
                source_id=source.pk,
                target_id=target.pk,
                relation=relation,
                fact_id=None if source is fact else fact.pk,
                origin=Origin.EXTRACTED,
            )
            learned.links += [edge] if created else []

    def _write_entity(self, found: FoundEntity, fact: Memory, learned: Learned) -> Memory:
        """A shared fact names only shared entities. A private one uses those that exist."""
        private = Entity(
            found.name,
            label=label_of(found.label),
            origin=Origin.EXTRACTED,
            sources=[self.episode.pk],
        )
        shared = replace(private, shared=True)
        is_shared = fact.person_id is None or self._existing(shared) is not None
        written = write_memory(self.scope, shared if is_shared else private, embedder=self.embedder)
        learned.entities += [written.memory] if written.created else []
        if is_shared and (twin := self._existing(private)) and twin.origin == Origin.EXTRACTED:
            self._merge(twin, into=written.memory)
            learned.entities = [each for each in learned.entities if each != twin]
        return written.memory

    def _existing(self, draft: Entity) -> Memory | None:
        return (
            active_memories(self.scope)
            .filter(fingerprint=draft.build(self.scope).fingerprint)
            .first()
        )

    def _merge(self, twin: Memory, *, into: Memory) -> None:
        """The links keep their owner, so what was private stays so."""
        links = Link.objects.filter(tenant=self.scope.tenant_id)
        for end, other in (("source", "target"), ("target", "source")):
            for link in links.filter(**{end: twin}).exclude(**{other: into}):
                same = {name: getattr(link, name) for name in (other, "relation", "fact", "person")}
                if not links.filter(**same, **{end: into}).exists():
                    links.filter(pk=link.pk).update(**{end: into})
        forget(self.scope, memory_ids=[twin.pk])


def _dated(fact: FoundFact, said_on: date) -> FoundFact:
    content = append_dates(fact.content.strip(), said_on)
    return FoundFact.model_validate(storable(fact.model_dump() | {"content": content}))


def _named_entities(fact: FoundFact) -> list[FoundEntity]:
    """An entity that the fact does not name could carry what the fact does not say."""
    entities = fact.entities[:MAX_NAMES]
    return [
        each for each in entities if len(each.name) <= 100 and mentions(fact.content, each.name)
    ]


class _PrefetchedEmbedder:
    """Embeds texts in advance, so that the transaction waits for no embedder."""

    def __init__(self, embedder: Embedder, texts: Sequence[str]) -> None:
        self.name, self._embedder = embedder.name, embedder
        self._ready: dict[str, Vectors] = {}
        self._fault: Exception | None = None
        try:
            if texts:
                self._ready = dict(zip(texts, embedder.embed(texts)[:, None], strict=True))
        except Exception as fault:
            self._fault = fault

    def embed(self, texts: Sequence[str]) -> Vectors:
        if self._fault:
            raise self._fault  # The memory is still saved, and is embedded later.
        ready = self._ready.get(texts[0]) if len(texts) == 1 else None
        return self._embedder.embed(texts) if ready is None else ready
