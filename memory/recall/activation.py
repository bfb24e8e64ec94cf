"""Spreads activation over links, from the best hits and from entities that the question names."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple
from uuid import UUID

from memory.models import Kind
from memory.recall.filters import Filter
from memory.store.links import standing_links
from tenants.prepared import array_text, execute

MAX_LINKS = 100  # For each node and direction.
HUB_DEGREE = 4  # A node with more links than this passes less along each.


class Step(NamedTuple):
    """A link, followed in one direction."""

    target: UUID
    weight: float
    to_entity: bool
    fact: UUID | None  # The one that asserts the link.


def spread_activation(
    filters: Filter, seeds: Mapping[UUID, float], *, hops: int, decay: float, max_nodes: int
) -> dict[UUID, float]:
    """The activation of at most `max_nodes` memories, none of them an entity.

    An entity is never a result, so the step from a hit to its own entities is not a hop.
    """
    frontier = dict(seeds)
    steps = _steps(filters, frontier)
    for node, level in seeds.items():
        for step in steps[node]:
            if step.to_entity and node not in steps.entities:
                frontier[step.target] = max(frontier.get(step.target, 0), level * step.weight)
    frontier = _strongest(frontier, max_nodes + len(seeds))
    reached: dict[UUID, float] = {}
    visited: set[UUID] = set()
    for _ in range(hops):
        steps.add(_steps(filters, frontier.keys() - steps.keys()))
        visited |= frontier.keys()
        onward: dict[UUID, float] = {}
        for node, level in frontier.items():
            # By weight, so that consolidation's weak links do not thin out the strong ones.
            fan = sum(step.weight for step in steps[node])
            share = level * decay / math.sqrt(max(1, fan / HUB_DEGREE))
            for step in steps[node]:
                for target in filter(None, (step.target, step.fact)):
                    onward[target] = max(onward.get(target, 0), share * step.weight)
        for node in onward.keys() - steps.entities:
            reached[node] = max(reached.get(node, 0), onward[node])
        frontier = _strongest({n: a for n, a in onward.items() if n not in visited}, max_nodes)
    return _strongest(reached, max_nodes)


class _Steps(dict[UUID, list[Step]]):
    """The steps out of each node, and which of the nodes met are entities."""

    def __init__(self, nodes: Collection[UUID]) -> None:
        super().__init__({node: [] for node in nodes})
        self.entities: set[UUID] = set()

    def add(self, other: "_Steps") -> None:
        self.update(other)
        self.entities |= other.entities


def _strongest(levels: Mapping[UUID, float], count: int) -> dict[UUID, float]:
    return dict(sorted(levels.items(), key=lambda item: (-item[1], item[0]))[:count])


def _steps(filters: Filter, nodes: Collection[UUID]) -> _Steps:
    steps = _Steps(nodes)
    ends = " UNION ALL ".join(
        f"""(SELECT id FROM memory_link WHERE {end} = node
        AND coalesce(person_id = %(person)s::uuid, person_id IS NULL)
        ORDER BY created_at DESC LIMIT %(limit)s)"""
        for end in ("source_id", "target_id")
    )
    touching = nodes and execute(
        f"SELECT id FROM unnest(%(nodes)s::uuid[]) node CROSS JOIN LATERAL ({ends}) link",
        nodes=array_text(nodes),
        person=filters.scope.person_id,
        limit=MAX_LINKS,
    )
    if not touching:
        return steps
    links = standing_links(filters.scope, filters.as_of).filter(pk__in=[pk for (pk,) in touching])
    fields = ("source", "source__kind", "target", "target__kind", "weight", "fact")
    for source, source_kind, target, target_kind, weight, fact in links.values_list(*fields):
        for here, there, kind in ((source, target, target_kind), (target, source, source_kind)):
            if kind == Kind.ENTITY:
                steps.entities.add(there)
            if here in steps:
                steps[here].append(Step(there, weight, kind == Kind.ENTITY, fact))
    return steps
