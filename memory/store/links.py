"""Makes and removes the graph's edges."""

import re
from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import Q, QuerySet

from memory.models import Kind, Link, Memory, Origin
from memory.store.queries import find_memory, valid_at, visible_q
from memory.store.writes import clean_name
from tenants.audit import audit, audit_each, lock_tenant
from tenants.errors import Invalid, NotFound
from tenants.scope import Scope, scoped

MENTIONS = "MENTIONS"  # From a fact or an episode to an entity that it names.
MERGED_INTO = "MERGED_INTO"  # From an archived duplicate to the memory that took its place.


def normalize_relation(typed: str) -> str:
    """A relation is spelt as SUPPLIES_TO, however it was typed."""
    name = re.sub(r"[\s-]+", "_", clean_name(typed, name="relation", limit=60).upper())[:60]
    if not name.strip("_"):
        raise Invalid("The relation is empty.")
    return name


def link_memories(
    scope: Scope,
    *,
    source_id: UUID,
    target_id: UUID,
    relation: str,
    weight: float = 1,
    fact_id: UUID | None = None,
    origin: Origin = Origin.STATED,
) -> tuple[Link, bool]:
    """The link, and whether it is new."""
    relation = normalize_relation(relation)
    if source_id == target_id:
        raise Invalid("A memory cannot be linked to itself.")
    if not 0 < weight <= 1:
        raise Invalid("A link's weight is above 0, and at most 1.")
    with scoped(scope):
        lock_tenant(scope)
        ends = [find_memory(scope, pk) for pk in (source_id, target_id, fact_id) if pk]
        owners = {memory.person_id for memory in ends} - {None}
        if len(owners) > 1:
            raise Invalid("A link cannot join two people's private memories.")
        is_own_words = not (owners or fact_id) and origin == Origin.STATED
        author_id = scope.person_id if is_own_words else None
        link, created = Link.objects.get_or_create(  # type: ignore[misc]
            tenant_id=scope.tenant_id,
            person_id=owners.pop() if owners else None,
            source_id=source_id,
            target_id=target_id,
            relation=relation,
            fact_id=fact_id,
            defaults={"weight": weight, "origin": origin, "author_id": author_id},
        )
        if created:
            audit(scope, "link.created", link.pk)
        elif is_own_words and link.author_id not in (None, author_id):
            Link.objects.filter(pk=link.pk).update(author_id=None)  # It is no longer theirs alone.
    return link, created


def unlink(scope: Scope, *, link_ids: Collection[UUID]) -> int:
    """Delete these, all or none. Gives the number deleted."""
    links = Link.objects.filter(tenant=scope.tenant_id, pk__in=link_ids)
    if scope.person_id or not scope.is_admin:
        links = links.filter(visible_q(scope))
    with scoped(scope):
        lock_tenant(scope)
        found = list(links.values_list("pk", flat=True))
        if missing := set(link_ids) - set(found):
            raise NotFound(f"There is no link {min(missing)}.")
        links.delete()
        audit_each(scope, "link.deleted", found)
    return len(found)


def standing_links(scope: Scope, at: datetime | None = None) -> QuerySet[Link]:
    """Links that the scope may see, whose ends and whose fact are active at that time."""
    return Link.objects.filter(
        visible_q(scope),
        _end_is_active(at, "source__"),
        _end_is_active(at, "target__"),
        Q(fact=None) | valid_at(at, "fact__"),
        tenant=scope.tenant_id,
    )


def links_touching(memories: Collection[UUID] | Collection[Memory]) -> QuerySet[Link]:
    """Everyone's links that start at, end at or are asserted by one of these."""
    touches = Q(source__in=memories) | Q(target__in=memories) | Q(fact__in=memories)
    return Link.objects.filter(touches)


def _end_is_active(at: datetime | None, end: str) -> Q:
    # An entity has no period: it is there for a fact that held before its name was first written.
    return valid_at(at, end) | Q(**{f"{end}kind": Kind.ENTITY, f"{end}hidden": ""})
