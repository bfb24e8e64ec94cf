"""Makes links of the connections that metadata declares, and that a fact implies."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from uuid import UUID

from memory.consolidation.model_calls import ask_each, batch_size, excerpt
from memory.consolidation.phase import Batches, Context
from memory.consolidation.proposals import Connect
from memory.models import Kind, Link, Memory, Origin
from memory.store.links import MENTIONS, normalize_relation
from memory.text.words import terms
from tenants.errors import Invalid
from tenants.scope import scoped

PENDING = "pending_connections"
MAX_PENDING = 20
TASK = (
    "For each item whose text states how `first` relates to `second`, answer with that relation in "
    "one to three of the text's own words, such as: works at."
)
_RELATION = re.compile(r"[a-z]+(?: [a-z]+){0,2}")
_UNSURE = re.compile(r"\b(?:no|not|never|if|may|might|maybe|whether|used)\b|n['’]t|\?", re.I)


def pending_edges(context: Context, *, weight: float = 0.5) -> Batches:
    declaring = context.active.filter(metadata__has_key=PENDING)
    for batch in context.unseen(declaring, part="declared"):
        wanted = [(memory, *each) for memory in batch for each in _declared_links(memory)]
        with scoped(context.scope):
            targets = context.active.in_bulk([pk for _, pk, _ in wanted])
        yield [
            Connect(memory, targets[pk], relation, weight=weight, reason="It was pending.")
            for memory, pk, relation in wanted
            if pk in targets and targets[pk].person_id in (None, memory.person_id)
        ]
    # Extraction has linked its own facts.
    facts = context.active.filter(kind=Kind.FACT).exclude(origin=Origin.EXTRACTED)
    for batch in context.unseen(facts, size=batch_size(context)):
        yield _implied_links(context, [f for f in batch if not _UNSURE.search(f.content)], weight)


def _declared_links(memory: Memory) -> Iterator[tuple[UUID, str]]:
    """Metadata is anyone's JSON. An entry that is no connection stays there, and makes no link."""
    pending = memory.metadata[PENDING]
    for entry in pending[:MAX_PENDING] if isinstance(pending, list) else ():
        if isinstance(entry, dict):
            with suppress(ValueError, Invalid):
                relation = normalize_relation(str(entry.get("relation") or "RELATED_TO"))
                yield UUID(str(entry.get("target"))), relation


def _implied_links(context: Context, facts: Sequence[Memory], weight: float) -> list[Connect]:
    """Between the two entities of a fact. The link holds for as long as the fact does."""
    named = defaultdict(list)
    links = Link.objects.filter(source__in=facts, relation=MENTIONS, target__kind=Kind.ENTITY)
    with scoped(context.scope):
        asserting = set(Link.objects.filter(fact__in=facts).values_list("fact", flat=True))
        for link in links.filter(target__hidden="").select_related("target"):
            named[link.source_id].append(link.target)
    pairs, relations = {}, {}
    for fact in facts:
        text = fact.content.lower()
        own = [e for e in named[fact.pk] if e.person_id in (None, fact.person_id)]
        places = {text.find(entity.content.lower()): entity for entity in own}
        if len(own) == len(places) == 2 and -1 not in places and fact.pk not in asserting:
            (start, first), (end, second) = sorted(places.items())
            pairs[fact] = first, second
            between = text[start + len(first.content) : end].strip()
            if start == 0 and _is_relation(between, text):
                relations[fact] = between

    def show(fact: Memory) -> dict[str, object]:
        first, second = pairs[fact]
        return {"text": excerpt(fact), "first": first.content, "second": second.content}

    answers = ask_each(context, TASK, [fact for fact in pairs if fact not in relations], show)
    for fact in pairs:
        for answer in answers.get(fact.pk, [])[:1]:
            if _is_relation(answer.lower(), fact.content):
                relations[fact] = answer
    return [
        Connect(*pairs[fact], relation, weight=weight, fact=fact, reason="A fact implies it.")
        for fact, relation in relations.items()
    ]


def _is_relation(words: str, text: str) -> bool:
    said = set(terms(words))
    return bool(len(words) <= 60 and _RELATION.fullmatch(words) and said) and said <= {*terms(text)}
