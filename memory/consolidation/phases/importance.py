"""Raises the importance of what is recalled, decays what is idle, and archives orphans."""

from collections import defaultdict
from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Greatest

from memory.consolidation.phase import Batches, Context
from memory.consolidation.proposals import Update
from memory.models import Hidden, Kind, Link, Memory, Origin, Source, Trait
from memory.models.memory import GENERATED_ORIGINS
from memory.store.links import MERGED_INTO, links_touching
from memory.store.remainders import CHOICE
from memory.text.statements import Rank
from tenants.scope import scoped

LAST_USED = Greatest("created_at", "updated_at", "accessed_at")
IDENTITY = r"^(SOUL|AGENT_IDENTITY)(:|$)"


def strengthen(
    context: Context, *, gain: float = 0.5, accesses: float = 2, spreading_weight: float = 0.5
) -> Batches:
    """Accesses add up over runs until they are enough, and are then used up."""
    direct = F("accesses") - F("counted_accesses")
    spreading = F("spreading_accesses") - F("counted_spreading_accesses")
    recalled = context.active.alias(new=direct + spreading * spreading_weight)
    for batch in context.batches(recalled.filter(new__gte=accesses, importance__lt=10)):
        yield [
            Update(
                memory,
                {
                    "importance": min(10, memory.importance + gain),
                    "counted_accesses": memory.accesses,
                    "counted_spreading_accesses": memory.spreading_accesses,
                },
                reason="It keeps being recalled.",
            )
            for memory in batch
        ]


def decay_importance(
    context: Context, *, loss: float = 0.5, idle_days: float = 30, spared_from: float = 8
) -> Batches:
    period = timedelta(idle_days)
    idle = _knowledge(context).annotate(since=Greatest(LAST_USED, "decayed_to"))
    due = idle.filter(since__lte=context.now - period, importance__gt=1, importance__lt=spared_from)
    for batch in context.batches(due):
        updates = []
        for memory in batch:
            since = memory.since  # type: ignore[attr-defined]
            periods = (context.now - since) // period
            fields = {
                "importance": max(1, memory.importance - loss * periods),
                "decayed_to": since + period * periods,
            }
            reason = f"It lay idle for {idle_days * periods:g} days."
            updates.append(Update(memory, fields, reason=reason))
        yield updates


def prune_orphans(
    context: Context, *, importance: float = 4, idle_days: float = 7, neighbours: int = 1
) -> Batches:
    """It archives, and spares what a person stated or edited. Saying a fact again revives it."""
    ours = _knowledge(context).filter(origin__in=GENERATED_ORIGINS)
    since = context.now - timedelta(idle_days)
    idle = ours.alias(used=LAST_USED).filter(used__lte=since)
    for batch in context.batches(idle.filter(importance__lt=importance)):
        links = links_touching(batch)
        beside: dict[UUID | None, set[UUID | None]] = defaultdict(set)
        # A repeat changes no row, and a merged fact is all that is left of its duplicates.
        retold = Source.objects.filter(memory__in=batch, evidence__created_at__gt=since)
        stated = Link.objects.filter(
            target__in=batch, relation=MERGED_INTO, source__origin=Origin.STATED
        )
        with scoped(context.scope):
            spared = set(retold.values_list("memory", flat=True))
            spared.update(stated.values_list("target", flat=True))
            for ends in links.values_list("source", "target", "fact"):
                for end in ends:
                    beside[end] |= set(ends) - {end, None}
        yield [
            Update(memory, {"hidden": Hidden.ARCHIVED}, reason="It is minor, idle and alone.")
            for memory in batch
            if memory.pk not in spared and len(beside[memory.pk]) <= neighbours
        ]


def _knowledge(context: Context) -> QuerySet[Memory]:
    """Facts and entities, other than who the person and the agent are, and what is vital."""
    vital = Exists(Trait.objects.filter(memory=OuterRef("pk"), rank=Rank.VITAL))
    known = context.active.filter(~vital, kind__in=[Kind.FACT, Kind.ENTITY])
    return known.exclude(label__regex=IDENTITY).exclude(metadata__contains={CHOICE: True})
