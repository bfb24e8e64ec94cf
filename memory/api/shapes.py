"""Memories and links as the API shows them. What is read is scrubbed again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import F, prefetch_related_objects

from memory import reminders, skills
from memory.models import Hidden, Kind, Link, Memory
from memory.store.graph import Graph
from memory.store.queries import reachable
from memory.text.dates import told_dates
from memory.text.hygiene import scrub_data, scrub_text
from tenants.models import Person
from tenants.scope import Scope, scoped

EXCERPT_LENGTH = 300

Json = dict[str, Any]


def memory_json(scope: Scope, memory: Memory) -> Json:
    return memories_json(scope, [memory])[0]


def memories_json(scope: Scope, memories: Sequence[Memory]) -> list[Json]:
    """The same number of queries however many there are."""
    sources: dict[UUID, list[Json]] = defaultdict(list)
    with scoped(scope):
        for kind, details in ((Kind.SKILL, "skill__reviewed_by"), (Kind.REMINDER, "schedule")):
            prefetch_related_objects([each for each in memories if each.kind == kind], details)
        people = Person.objects.filter(pk__in={memory.person_id for memory in memories})
        names: dict[UUID | None, str] = dict(people.values_list("pk", "external_id"))
        evidence = reachable(scope).filter(uses__memory__in=[memory.pk for memory in memories])
        for source in evidence.annotate(used_by=F("uses__memory")).order_by("occurred_at", "pk"):
            sources[source.used_by].append(_source(source))
        return [
            {
                "id": memory.pk,
                "layer": memory.layer,
                "kind": memory.kind,
                "content": scrub_text(memory.content),
                "label": memory.label,
                "importance": memory.importance,
                "metadata": scrub_data(memory.metadata),
                "user_id": names.get(memory.person_id),
                "sources": sources[memory.pk],
                "origin": memory.origin,
                "hidden": memory.hidden or None,
                "created_at": memory.created_at,
                **_own_fields(scope, memory),
            }
            for memory in memories
        ]


def edge_json(link: Link) -> Json:
    return {
        "id": link.pk,
        "source_id": link.source_id,
        "target_id": link.target_id,
        "relation": link.relation,
        "weight": link.weight,
        "fact_id": link.fact_id,
        "origin": link.origin,
        "created_at": link.created_at,
    }


def graph_json(scope: Scope, graph: Graph) -> Json:
    return {
        "nodes": memories_json(scope, graph.nodes),
        "edges": [edge_json(link) for link in graph.links],
        "truncated": graph.truncated,
    }


def _source(source: Memory) -> Json:
    # Such an episode holds a fact that was forgotten, which its excerpt would bring back.
    forgotten = source.hidden == Hidden.FORGOTTEN
    return {
        "id": source.pk,
        "kind": source.kind,
        "excerpt": None if forgotten else scrub_text(source.content)[:EXCERPT_LENGTH],
        "speaker": source.speaker,
        "thread": source.thread,
        "occurred_at": source.occurred_at,
    }


def _own_fields(scope: Scope, memory: Memory) -> Json:
    match memory.kind:
        case Kind.EPISODE | Kind.SUMMARY:
            day = memory.occurred_at.astimezone(scope.tenant.zone).date()
            # A summary was not said on its day, so its "yesterday" has no date.
            told = told_dates(memory.content, day) if memory.kind == Kind.EPISODE else []
            return {
                "occurred_at": memory.occurred_at,
                "speaker": memory.speaker,
                "thread": memory.thread,
                "event_dates": [{"start": start, "end": end} for start, end in told],
            }
        case Kind.FACT | Kind.ENTITY:
            return {
                "key": memory.key,
                "valid_from": memory.occurred_at,
                "valid_to": memory.valid_to,
            }
        case Kind.NOTE:
            return {"thread": memory.thread, "expires_at": memory.valid_to}
        case Kind.SKILL:
            return dict(scrub_data(skills.detail(memory)))
    return reminders.detail(memory)
