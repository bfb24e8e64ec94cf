"""Reads the graph. Every read is bounded, and none shows or crosses another person's memory."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Generic, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.models import Link, Memory
from memory.store.links import standing_links
from memory.store.queries import visible, visible_q
from tenants.errors import Invalid, NotFound
from tenants.scope import Scope, scoped

DEPTH_LIMIT = 6
NODE_LIMIT = 500
LINK_LIMIT = 2000  # In one result.
SCAN_LIMIT = 20_000  # Links that one query reads.

T = TypeVar("T")


@dataclass(frozen=True)
class Graph:
    """Both ends of every link are among the nodes. `truncated`: a limit left something out."""

    nodes: tuple[Memory, ...]
    links: tuple[Link, ...]
    truncated: bool = False


@dataclass(frozen=True)
class Cluster:
    """`nodes` are the best connected of its `size` memories, the hub first."""

    nodes: tuple[Memory, ...]
    size: int


@dataclass(frozen=True)
class Results(Generic[T]):
    """Results, and whether a limit left some out."""

    results: tuple[T, ...]
    truncated: bool


class _Step(NamedTuple):
    link: UUID
    start: UUID
    end: UUID


def neighborhood(
    scope: Scope, node_id: UUID, depth: int = 1, limit: int = 50, as_of: datetime | None = None
) -> Graph:
    """A memory, then those within `depth` links either way: nearest first, then strongest."""
    _check_limits(depth=(depth, DEPTH_LIMIT), limit=(limit, NODE_LIMIT))
    with scoped(scope):
        _require_visible(scope, node_id)
        reached, frontier, truncated = {node_id: None}, {node_id: None}, False
        for _ in range(depth):
            steps, cut = _steps(scope, as_of, leaving=frontier)
            frontier = dict.fromkeys(step.end for step in steps if step.end not in reached)
            reached |= frontier
            truncated |= cut or len(reached) > limit
            if not frontier or len(reached) > limit:
                break
        return _subgraph(scope, list(reached)[:limit], as_of, truncated)


def overview(scope: Scope, limit: int = 60) -> Graph:
    """The best-connected part. Each node comes with a neighbour, so that none is drawn alone."""
    _check_limits(limit=(limit, NODE_LIMIT))
    with scoped(scope):
        steps, cut = _steps(scope, None)
        degree = Counter(step.start for step in steps)
        chosen: dict[UUID, None] = {}
        for step in sorted(steps, key=lambda step: -degree[step.start] * degree[step.end]):
            new = [end for end in (step.start, step.end) if end not in chosen]
            if len(chosen) + len(new) <= limit:
                chosen |= dict.fromkeys(new)
        return _subgraph(scope, list(chosen), None, cut or len(chosen) < len(degree))


def paths(
    scope: Scope,
    source_id: UUID,
    target_id: UUID,
    max_depth: int = 4,
    *,
    limit: int = 10,
    as_of: datetime | None = None,
) -> Results[Graph]:
    """The shortest paths, with nodes and links in walking order. A link is walked either way."""
    _check_limits(max_depth=(max_depth, DEPTH_LIMIT), limit=(limit, NODE_LIMIT))
    with scoped(scope):
        _require_visible(scope, source_id, target_id)
        ways_in: dict[UUID, list[_Step]] = {source_id: []}
        frontier, truncated = {source_id}, False
        for _ in range(max_depth):
            if target_id in ways_in or not frontier:
                break
            steps, cut = _steps(scope, as_of, leaving=frontier)
            onward = [step for step in steps if step.end not in ways_in]
            for step in onward:
                ways_in.setdefault(step.end, []).append(step)
            frontier, truncated = {step.end for step in onward}, truncated or cut
        if target_id not in ways_in:
            return Results((), truncated)
        walks = list(islice(_walks(ways_in, target_id), limit + 1))
        nodes = visible(scope).in_bulk({source_id, *(s.end for walk in walks for s in walk)})
        links = Link.objects.in_bulk({step.link for walk in walks for step in walk})
    found = (
        Graph(
            (nodes[source_id], *(nodes[step.end] for step in walk)),
            tuple(links[step.link] for step in walk),
        )
        for walk in walks[:limit]
        # Something on the way may have been forgotten since it was crossed.
        if source_id in nodes and all(s.end in nodes and s.link in links for s in walk)
    )
    return Results(tuple(found), truncated or len(walks) > limit)


def clusters(
    scope: Scope, *, limit: int = 20, nodes_each: int = 25, as_of: datetime | None = None
) -> Results[Cluster]:
    """Groups of memories that links join, largest first. A memory with no link is in none."""
    _check_limits(limit=(limit, NODE_LIMIT), nodes_each=(nodes_each, NODE_LIMIT))
    with scoped(scope):
        steps, cut = _steps(scope, as_of)
        neighbours: dict[UUID, list[UUID]] = defaultdict(list)
        for step in steps:
            neighbours[step.start].append(step.end)
        groups = sorted(_components(neighbours), key=len, reverse=True)
        kept = [sorted(group, key=lambda pk: -len(neighbours[pk])) for group in groups[:limit]]
        nodes = visible(scope).in_bulk([pk for group in kept for pk in group[:nodes_each]])
    found = (
        Cluster(tuple(nodes[pk] for pk in group[:nodes_each] if pk in nodes), len(group))
        for group in kept
    )
    return Results(tuple(found), cut or len(groups) > limit)


def _links(scope: Scope, at: datetime | None) -> QuerySet[Link]:
    # A link is private to the owner of its ends. Privacy does not rest on that alone.
    links = standing_links(scope, at).filter(
        visible_q(scope, "source__"), visible_q(scope, "target__")
    )
    return links.order_by("-weight", "-created_at", "pk")


def _steps(
    scope: Scope, at: datetime | None, leaving: Collection[UUID] | None = None
) -> tuple[list[_Step], bool]:
    """Each link in both directions, strongest first, and whether there were more."""
    links = _links(scope, at)
    if leaving is not None:
        links = links.filter(Q(source__in=leaving) | Q(target__in=leaving))
    rows = list(links.values_list("pk", "source", "target")[: SCAN_LIMIT + 1])
    steps = [
        _Step(link, start, end)
        for link, source, target in rows[:SCAN_LIMIT]
        for start, end in ((source, target), (target, source))
        if leaving is None or start in leaving
    ]
    return steps, len(rows) > SCAN_LIMIT


def _subgraph(scope: Scope, ids: list[UUID], at: datetime | None, truncated: bool) -> Graph:
    links = list(_links(scope, at).filter(source__in=ids, target__in=ids)[: LINK_LIMIT + 1])
    nodes = visible(scope).in_bulk(ids)
    whole = [link for link in links if link.source_id in nodes and link.target_id in nodes]
    return Graph(
        tuple(nodes[pk] for pk in ids if pk in nodes),
        tuple(whole[:LINK_LIMIT]),
        truncated or len(links) > LINK_LIMIT,
    )


def _walks(ways_in: dict[UUID, list[_Step]], end: UUID) -> Iterator[tuple[_Step, ...]]:
    if not ways_in[end]:
        yield ()
    for step in ways_in[end]:
        yield from ((*walk, step) for walk in _walks(ways_in, step.start))


def _components(neighbours: dict[UUID, list[UUID]]) -> Iterable[list[UUID]]:
    seen: set[UUID] = set()
    for first in neighbours:
        if first in seen:
            continue
        seen.add(first)
        group = [first]
        for node in group:
            new = [pk for pk in dict.fromkeys(neighbours[node]) if pk not in seen]
            seen.update(new)
            group += new
        yield group


def _require_visible(scope: Scope, *ids: UUID) -> None:
    if visible(scope).filter(pk__in=ids).count() < len(set(ids)):
        raise NotFound("There is no such memory.")


def _check_limits(**values: tuple[int, int]) -> None:
    for name, (value, most) in values.items():
        if not 1 <= value <= most:
            raise Invalid(f"{name} goes from 1 to {most}.")
