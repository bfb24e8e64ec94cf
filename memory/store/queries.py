"""Querysets and conditions: which memories a scope may see, and which are active at a time."""

from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory.models import Hidden, Kind, Layer, Memory, Source
from tenants.errors import NotFound
from tenants.prepared import is_any, prepared
from tenants.scope import Scope, scoped


def visible_q(scope: Scope, prefix: str = "") -> Q:
    """Matches the rows of the scope's person and, unless that is a customer, the shared ones."""
    own = Q(**{f"{prefix}person": scope.person_id})
    return own if scope.is_customer else Q(**{f"{prefix}person": None}) | own


def visible(scope: Scope) -> QuerySet[Memory]:
    return Memory.objects.filter(visible_q(scope), tenant=scope.tenant_id)


def valid_at(at: datetime | None = None, prefix: str = "") -> Q:
    """Matches memories that can be recalled as of a time, by default now."""
    return Q(**{f"{prefix}hidden": ""}) & in_period_q(at, prefix)


def in_period_q(at: datetime | None = None, prefix: str = "") -> Q:
    """Matches memories whose period of validity includes a time, even hidden ones."""
    moment = at or timezone.now()
    begun = Q(**{f"{prefix}occurred_at__lte": moment})
    if at is None:
        # Only a fact waits for its time: a caller's fast clock must not hide an episode.
        begun |= ~Q(**{f"{prefix}layer": Layer.SEMANTIC})
    not_over = Q(**{f"{prefix}valid_to": None}) | Q(**{f"{prefix}valid_to__gt": moment})
    return begun & not_over


def reworded_q() -> Q:
    """Matches a fact's wording that an edit has replaced. No model is shown it again."""
    edits = Source.objects.filter(evidence=OuterRef("pk"), memory__lineage=OuterRef("lineage"))
    return Q(Exists(edits), kind=Kind.FACT, valid_to__isnull=False)


def active_memories(scope: Scope, at: datetime | None = None) -> QuerySet[Memory]:
    """What the scope can recall as of a time, by default now."""
    return visible(scope).filter(valid_at(at))


def accessible_memories(scope: Scope) -> QuerySet[Memory]:
    """What the scope may fetch by id. An admin who acts for no person reaches everyone's."""
    if scope.person_id is None and scope.is_admin:
        return Memory.objects.filter(tenant=scope.tenant_id)
    return visible(scope)


def find_memory(scope: Scope, memory_id: UUID) -> Memory:
    with scoped(scope):
        memory = accessible_memories(scope).filter(pk=memory_id).first()
    if memory is None:
        raise NotFound("There is no such memory.")
    return memory


def sources_of(scope: Scope, memory: Memory) -> list[Memory]:
    """A source is shown only to its owner and to operators, also when the fact is shared."""
    with scoped(scope):
        return list(accessible_memories(scope).filter(uses__memory=memory).order_by("occurred_at"))


def replayable(scope: Scope) -> QuerySet[Memory]:
    """What a replay may show again: nothing forgotten or edited away, and no retired skill."""
    shown = visible_q(scope) | (Q(document__for_customers=True) if scope.is_customer else Q())
    rows = Memory.with_passages.filter(shown, ~reworded_q(), tenant=scope.tenant_id)
    return rows.exclude(hidden=Hidden.FORGOTTEN).exclude(kind=Kind.SKILL, hidden=Hidden.INACTIVE)


@prepared
def memories_by_id(ids: list[UUID]) -> QuerySet[Memory]:
    """Whoever's they are."""
    return Memory.with_passages.filter(is_any("pk", ids))
