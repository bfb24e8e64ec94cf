"""Finds the memories that bear on a question."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from pgvector import HalfVector
from pgvector.django import CosineDistance

from memory.embedding import Embedder, default_embedder
from memory.models import Kind, Memory
from memory.reading import standing
from tenants.scope import Scope, scoped


@dataclass(frozen=True)
class Recalled:
    memory: Memory
    score: float
    why: tuple[str, ...]
    spread: bool = False  # It was reached over a link.


def recall(
    scope: Scope,
    query: str,
    *,
    limit: int = 10,
    layers: Collection[str] | None = None,
    as_of: datetime | None = None,
    relevant_only: bool = False,
    min_importance: float = 0,
    max_episodes: int | None = None,
    token_budget: int | None = None,
    hops: int = 1,
    decay: float = 0.5,
    max_nodes: int = 20,
    outside_thread: str = "",
    embedder: Embedder | None = None,
) -> list[Recalled]:
    distance = CosineDistance(
        "embeddings__vector", HalfVector((embedder or default_embedder()).embed([query])[0])
    )
    memories = standing(scope, as_of).exclude(kind=Kind.ENTITY).annotate(distance=distance)
    if layers:
        memories = memories.filter(layer__in=layers)
    if outside_thread:
        memories = memories.exclude(thread=outside_thread)
    nearest = memories.filter(distance__lte=0.65 if relevant_only else 2).order_by("distance")
    with scoped(scope):
        return [Recalled(m, 1 - m.distance, ("Close in meaning",)) for m in nearest[:limit]]
