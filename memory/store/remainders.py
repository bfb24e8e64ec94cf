"""What is left of a message when a part of it is forgotten or corrected."""

from collections.abc import Sequence

from memory.models import Kind, Memory, Source
from memory.store.episodes import Episode
from memory.store.superseded import outdate_episodes
from memory.text.claims import keywords
from memory.text.passages import TextSpan

CHOICE = "in_profile"  # The metadata key of what a person put in their profile, or took out.


def remainder(message: Memory, spans: Sequence[TextSpan], *, separator: str) -> Episode:
    """These parts as a new episode. Lines that were taken out of the profile stay out."""
    choice = message.metadata.get(CHOICE)
    taken_out = {x for x in choice if isinstance(x, int)} if isinstance(choice, list) else set()
    content, starts = "", list[int]()
    for start, end in spans:
        piece = message.content[start:end].lstrip()
        if piece:
            content += separator if content else ""
            first = end - len(piece)
            starts += [len(content) + at - first for at in range(first, end) if at in taken_out]
            content += piece.rstrip()
    return Episode(
        content,
        speaker=message.speaker,
        thread=message.thread,
        occurred_at=message.occurred_at,
        shared=not message.person_id,
        person_id=message.person_id,
        metadata={CHOICE: starts or False} if starts or choice is False else {},
    )


def inherit_facts(message: Memory, rest: Memory) -> None:
    """Make it a source of the message's facts that it tells, so it is outdated when they are."""
    words = keywords(rest.content)
    taught = Memory.objects.filter(kind=Kind.FACT, sources__evidence=message.pk)
    facts = [fact for fact in taught if words & keywords(fact.content)]
    Source.objects.bulk_create(
        Source(tenant_id=rest.tenant_id, memory=fact, evidence=rest) for fact in facts
    )
    outdate_episodes(facts, {})
