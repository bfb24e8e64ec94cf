"""Links between one owner's facts that belong together. They are weak, as nobody asserted them."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import timedelta
from itertools import combinations
from typing import Any
from uuid import UUID

from django.db.models import Q

from memory.consolidation.phase import Batches, Context
from memory.consolidation.proposals import Connect
from memory.models import Kind, Link, Memory, Source
from memory.recall.filters import force_index_scans, memory_join_sql
from tenants.db import fetch
from tenants.prepared import array_text
from tenants.scope import scoped

CO_OCCURRED, SYNTHETIC_LINK = "CO_OCCURRED", "SYNTHETIC_LINK"


def cooccurrence(
    context: Context, *, minutes: float = 15, most_links: int = 5, weight: float = 0.1
) -> Batches:
    """Link each new fact to the nearest of those that began just before it."""
    reason = f"They came up within {minutes:g} minutes."
    for facts in context.unseen(context.active.filter(kind=Kind.FACT)):
        pairs = _just_before(context, facts, timedelta(minutes=minutes), most_links)
        yield _propose_links(context, pairs, CO_OCCURRED, most_links, weight, reason)


def synthetic_links(
    context: Context, *, times: int = 2, most_links: int = 5, weight: float = 0.2
) -> Batches:
    """Link facts that several of the same episodes told."""
    # Sources can be added to an old fact, so it follows new episodes as well as new facts.
    reason = f"They were told together at least {times} times."
    new = context.memories.filter(kind__in=[Kind.FACT, Kind.EPISODE]).only("sequence")
    for batch in context.unseen(new):
        told: dict[object, list[tuple[int, UUID]]] = defaultdict(list)
        with scoped(context.scope):
            touched = Source.objects.filter(Q(memory__in=batch) | Q(evidence__in=batch))
            theirs = Source.objects.filter(memory__in=set(touched.values_list("memory", flat=True)))
            evidence = set(theirs.values_list("evidence", flat=True))
        for sequence, fact, owner, episode in _facts_from(context, evidence):
            told[episode, owner].append((sequence, fact))
        counts = Counter(pair for facts in told.values() for pair in combinations(facts[:50], 2))
        pairs = [(b[1], a[1]) for (a, b), count in sorted(counts.items()) if count >= times]
        yield _propose_links(context, pairs, SYNTHETIC_LINK, most_links, weight, reason)


def _facts_from(context: Context, evidence: Collection[UUID]) -> list[tuple[Any, ...]]:
    """The facts that hold, of the episodes among these, oldest first.

    By index lookups: straight after a bulk load, a planner would join each episode with every fact.
    """
    with force_index_scans(context.scope):
        rows = fetch(
            f"""WITH episodes AS MATERIALIZED (
                SELECT said FROM unnest(%(ids)s::uuid[]) said {memory_join_sql("said")}
                WHERE kind = 'episode' AND hidden = ''
            )
            SELECT sequence, memory_id, person_id, said FROM episodes
            CROSS JOIN LATERAL (
                SELECT memory_id FROM memory_source WHERE evidence_id = said OFFSET 0
            ) told {memory_join_sql("memory_id")}
            WHERE kind = 'fact' AND hidden = '' AND valid_to IS NULL""",
            ids=array_text(evidence),
        )
    return sorted(rows, key=lambda row: row[0])


def _just_before(
    context: Context, facts: Collection[Memory], window: timedelta, count: int
) -> list[tuple[UUID, UUID]]:
    """Two index lookups for each fact, however many began at the same moment."""
    found = []
    for owner in ("person_id = new.person_id", "person_id IS NULL AND new.person_id IS NULL"):
        with force_index_scans(context.scope):
            found += fetch(
                f"""SELECT new.sequence, -near.sequence, new.id, near.id
                FROM unnest(%(ids)s::uuid[], %(people)s::uuid[], %(times)s::timestamptz[],
                    %(sequences)s::int8[]) new(id, person_id, occurred_at, sequence)
                CROSS JOIN LATERAL (
                    SELECT id, sequence FROM memory_memory
                    WHERE tenant_id = %(tenant)s AND kind = 'fact' AND {owner}
                    AND (occurred_at, sequence) < (new.occurred_at, new.sequence)
                    AND occurred_at >= new.occurred_at - %(window)s
                    AND hidden = '' AND valid_to IS NULL
                    ORDER BY person_id DESC, occurred_at DESC, sequence DESC LIMIT %(count)s
                ) near""",
                ids=array_text([fact.pk for fact in facts]),
                people=[fact.person_id for fact in facts],
                times=[fact.occurred_at for fact in facts],
                sequences=array_text([fact.sequence for fact in facts]),
                tenant=context.scope.tenant_id,
                window=window,
                count=count,
            )
    return [(new, near) for _, _, new, near in sorted(found)]


def _propose_links(
    context: Context,
    pairs: Collection[tuple[UUID, UUID]],
    relation: str,
    max_links: int,
    weight: float,
    reason: str,
) -> list[Connect]:
    ids = {pk for pair in pairs for pk in pair}
    links = Link.objects.filter(Q(source__in=ids) | Q(target__in=ids), relation=relation)
    beside = defaultdict(set)
    with scoped(context.scope):
        for source, target in links.values_list("source", "target"):
            beside[source].add(target)
            beside[target].add(source)
    made = []
    for source, target in pairs:
        has_room = max(len(beside[source]), len(beside[target])) < max_links
        if has_room and target not in beside[source]:
            beside[source].add(target)
            beside[target].add(source)
            made.append(Connect(source, target, relation, weight=weight, reason=reason))
    return made
