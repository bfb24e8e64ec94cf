"""Finds the skills in use that bear on a question, and counts how often each was used."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import F

from memory.index.protocol import Embedder
from memory.index.similarity import best_likeness
from memory.models import Layer, Memory, ReviewStatus, SkillVersion
from memory.recall.search import recall
from memory.skills import skills_of
from memory.store.queries import owned
from tenants.audit import lock_tenant
from tenants.scope import Scope, scoped

CLOSE = 0.6  # A question this like a sentence of a description is what the skill is for.
MOST_COMPARED = 100


def matching_skills(
    scope: Scope, query: str, limit: int = 2, *, embedder: Embedder | None = None
) -> list[Memory]:
    """Skills in use that bear on the query, best first, each with its `skill` loaded."""
    in_use = skills_of(scope).filter(skill__status=ReviewStatus.APPROVED, skill__enabled=True)
    in_use = in_use.filter(owned(scope), layer=Layer.PROCEDURAL)
    with scoped(scope):
        most_used = list(in_use.order_by("-skill__uses", "created_at")[:MOST_COMPARED])
    if not most_used:
        return []
    likeness = best_likeness(query, [each.skill.description for each in most_used])
    ranked = sorted(zip(likeness, most_used, strict=True), key=lambda pair: -pair[0])
    found = recall(
        scope, query, limit=limit, layers=[Layer.PROCEDURAL], relevant_only=True, embedder=embedder
    )
    close = [memory.pk for score, memory in ranked if score >= CLOSE]
    ids = list(dict.fromkeys([*close, *(result.memory.pk for result in found)]))[:limit]
    with scoped(scope):
        by_id = in_use.in_bulk(ids)
    return [by_id[pk] for pk in ids if pk in by_id]


def count_uses(scope: Scope, *, memory_ids: Collection[UUID]) -> None:
    with scoped(scope):
        lock_tenant(scope)
        SkillVersion.objects.filter(tenant=scope.tenant_id, pk__in=memory_ids).update(
            uses=F("uses") + 1
        )
