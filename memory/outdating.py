"""An episode stops being current when every fact that it told has been superseded.

It stays as it was said, and a question about the past still finds it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.episodes import ASSISTANT
from memory.models import Kind, Memory, Source


def outdate_episodes(facts: Sequence[Memory], told: Mapping[UUID, Sequence[UUID]]) -> None:
    """Call it with facts whose periods changed. `told` has sources that are not saved yet."""
    closed = [fact for fact in facts if fact.valid_to]
    episodes = {source for fact in facts for source in told.get(fact.pk, ())}
    if closed:
        episodes |= set(Source.objects.filter(memory__in=closed).values_list("evidence", flat=True))
    if not episodes and not closed:
        return
    ends: dict[UUID, list[datetime | None]] = defaultdict(list)
    saved = Source.objects.filter(evidence__in=episodes, memory__kind=Kind.FACT)
    for episode_id, end in saved.values_list("evidence", "memory__valid_to"):
        ends[episode_id].append(end)
    for fact in facts:
        for episode_id in told.get(fact.pk, ()):
            ends[episode_id].append(fact.valid_to)
    for episode in Memory.objects.filter(pk__in=ends, kind=Kind.EPISODE):
        known = [end for end in ends[episode.pk] if end]
        end = max(known) if len(known) == len(ends[episode.pk]) else None
        if end != episode.valid_to:
            Memory.objects.filter(pk=episode.pk).update(valid_to=end)
            echoes_of([episode]).update(valid_to=end)
    for fact in closed:
        echoes_of([fact]).filter(valid_to=None).update(valid_to=fact.valid_to)


def echoes_of(memories: Sequence[Memory]) -> QuerySet[Memory]:
    """The agent's answers that may repeat these: made in their turn, or with them in the prompt."""
    drew_on = Source.objects.filter(evidence__in=memories).values_list("memory", flat=True)
    turns = [memory.run_id for memory in memories if memory.run_id]
    return Memory.objects.filter(
        Q(pk__in=list(drew_on)) | Q(run_id__in=turns), kind=Kind.EPISODE, speaker=ASSISTANT
    )
