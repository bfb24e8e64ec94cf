"""An episode stops being current when every fact that it told has been superseded.

It stays as it was said, and a question about the past still finds it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.models import Kind, Memory, Source
from memory.store.episodes import ASSISTANT
from tenants.db import fetch
from tenants.prepared import array_text

# A conversation's answers form a chain, so this may be as deep as that is long.
_DRAWING_ON = f"""
    WITH RECURSIVE reached(id, is_answer) AS (
        SELECT unnest(%(ids)s::uuid[]), false
        UNION SELECT answer.id, true FROM reached CROSS JOIN LATERAL (
            SELECT said.id FROM memory_source JOIN memory_memory said ON said.id = memory_id
            WHERE evidence_id = reached.id AND kind = '{Kind.EPISODE}' AND speaker = '{ASSISTANT}'
            OFFSET 0
        ) answer
    ) SELECT id FROM reached WHERE is_answer
"""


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
            # An answer that another fact has outdated keeps that end.
            in_step = Q(valid_to=None) | Q(valid_to=episode.valid_to)
            dependent_answers([episode]).filter(in_step).update(valid_to=end)
    for fact in closed:
        dependent_answers([fact]).filter(valid_to=None).update(valid_to=fact.valid_to)


def dependent_answers(memories: Sequence[Memory]) -> QuerySet[Memory]:
    """The agent's answers that may repeat these: made in their turn, or with them in the prompt.

    An answer is recalled too, so those that had such an answer in their prompt are among them.
    """
    answers = Memory.objects.filter(kind=Kind.EPISODE, speaker=ASSISTANT)
    turns = [memory.run_id for memory in memories if memory.run_id]
    echoes = set(answers.filter(run_id__in=turns).values_list("pk", flat=True))
    later = fetch(_DRAWING_ON, ids=array_text(echoes | {memory.pk for memory in memories}))
    echoes.update(pk for (pk,) in later)
    return answers.filter(pk__in=echoes)
