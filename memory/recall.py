"""Finds the memories that bear on a question."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet
from pgvector import HalfVector
from pgvector.django import CosineDistance

from memory.embedding import Embedder
from memory.models import Memory
from tenants.scope import Scope, scoped

FLOOR = 0.35  # Below this similarity, the local embedder's matches are chance.


def recall(
    scope: Scope, query: str, *, embedder: Embedder, limit: int = 6, outside_thread: str = ""
) -> list[tuple[Memory, float]]:
    distance = CosineDistance("embedding", HalfVector(embedder.embed([query])[0]))
    memories = _visible(scope).filter(embedding_model=embedder.name)
    if outside_thread:
        memories = memories.exclude(thread=outside_thread)
    nearest = memories.annotate(distance=distance).filter(distance__lte=1 - FLOOR)
    with scoped(scope):
        return [(each, 1 - each.distance) for each in nearest.order_by("distance")[:limit]]


def quoted(scope: Scope, memory: Memory) -> str:
    """A memory as a prompt carries it. It reads the same each time, so replays match."""
    return f"[{memory.occurred_at.astimezone(scope.tenant.zone).date()}] {memory.content[:800]}"


def quotes_by_id(scope: Scope, ids: Iterable[UUID | str]) -> dict[str, str]:
    """What is forgotten is left out."""
    with scoped(scope):
        return {str(each.pk): quoted(scope, each) for each in _visible(scope).filter(pk__in=ids)}


def _visible(scope: Scope) -> QuerySet[Memory]:
    owned = Q(person=None) | Q(person=scope.person_id)
    return Memory.objects.filter(owned, tenant=scope.tenant_id).defer("embedding")
