"""Summaries of one owner's episodes. They stand beside the episodes, which do not change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Min

from memory.consolidation.model_calls import excerpt
from memory.consolidation.phase import Batches, Context, Skip
from memory.consolidation.proposals import Create
from memory.consolidation.summaries import Summary, summarise
from memory.index.keys import META
from memory.models import Kind, Layer, Memory
from memory.store.episodes import ASSISTANT, USER
from memory.text.words import terms
from tenants.scope import scoped

LABEL = f"{META}EPISODES"
MAX_QUOTES = 4


@dataclass(frozen=True, kw_only=True)
class _EpisodeSummary(Summary):
    layer = Layer.EPISODIC


def episodic_summary(context: Context, *, above: int = 100, batch: int = 50) -> Batches:
    episodes = context.active.filter(kind=Kind.EPISODE)
    counts = episodes.values("person").annotate(count=Count("pk"), first=Min("sequence"))
    with scoped(context.scope):
        owners = [row["person"] for row in counts.filter(count__gt=above).order_by("first")]
    if not owners:
        raise Skip(f"Nobody has more than {above} episodes.")
    for owner in owners:
        theirs = episodes.filter(person=owner)
        for some in context.unseen(theirs, size=batch, part=str(owner or "shared"), whole=True):
            # The agent's words may repeat a memory that is forgotten later.
            said = [episode for episode in some if episode.speaker != ASSISTANT]
            yield [_summary(context, said)] if said else []


def _summary(context: Context, said: Sequence[Memory]) -> Create:
    lines = [
        excerpt(e, 300) if e.speaker in ("", USER) else f"{e.speaker}: {excerpt(e, 300)}"
        for e in said
    ]
    times = sorted(episode.occurred_at.astimezone(context.scope.tenant.zone) for episode in said)
    words = summarise(context, lines) if context.completer else " / ".join(_key_lines(lines))
    draft = _EpisodeSummary(
        f"Summary of what was said from {times[0]:%Y-%m-%d} to {times[-1]:%Y-%m-%d}: {words}",
        label=LABEL,
        person_id=said[0].person_id,
        sources=[episode.pk for episode in said],
        occurred_at=max(episode.occurred_at for episode in said),
    )
    return Create(draft, reason="A batch of episodes is complete.")


def _key_lines(lines: Sequence[str]) -> list[str]:
    """An extractive summary: the few lines that cover the most frequent terms, in their order."""
    left = {line: set(terms(line)) for line in lines}
    weights = Counter(term for each in left.values() for term in each)
    chosen: set[str] = set()
    while left and len(chosen) < MAX_QUOTES:
        best = max(left, key=lambda x: sum(weights[t] for t in left[x]) / (len(left[x]) + 5) ** 0.5)
        chosen.add(best)
        for term in left.pop(best):
            weights[term] = 0
    return [line for line in dict.fromkeys(lines) if line in chosen]
