"""Consolidation's journal: serialising rows into entries, and purging entries on forgetting."""

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any
from uuid import UUID

from django.db.models import Model, Q

from memory.models import Action, Change, Kind, Memory
from tenants.scope import Scope

# What a person's edit or review can change. A recall changes none of them.
EDITABLE_FIELDS = (
    *("content", "label", "importance", "metadata", "hidden", "origin"),
    *("key", "lineage", "occurred_at", "valid_to", "updated_at"),
)


def serialize_fields(row: Model, fields: Iterable[str] | None = None) -> dict[str, Any]:
    """Fields as JSON, by default all of them. Django's own encoder would drop microseconds."""
    names = fields or [field.attname for field in row._meta.concrete_fields]
    return {name: _to_json(getattr(row, name)) for name in names}


def deserialize_fields(model: type[Model], values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `serialize_fields`."""
    fields = {field.attname: field for field in model._meta.concrete_fields}
    return {name: fields[name].to_python(value) for name, value in values.items() if name in fields}


def edit_digest(memory: Memory) -> UUID:
    """A digest of the editable fields. It detects an edit even if the clock has not moved."""
    values = serialize_fields(memory, EDITABLE_FIELDS) | {"importance": float(memory.importance)}
    if memory.kind == Kind.EPISODE:
        del values["valid_to"]  # It follows the facts that the episode told.
    text = json.dumps(values, sort_keys=True)
    return UUID(bytes=blake2b(text.encode(), digest_size=16).digest())


def purge_journal(scope: Scope, *, memory_ids: Collection[UUID]) -> None:
    """Delete the entries about these, and about what a preview or an undone run made of them."""
    entries = Change.objects.filter(tenant=scope.tenant_id)
    while ids := list(memory_ids):
        about = entries.filter(Q(memory_id__in=ids) | Q(other_id__in=ids))
        resting = entries.filter(rests_on__isnull=False)
        beside = {pk for pair in about.values_list("memory_id", "other_id") for pk in pair}
        made = resting.filter(Q(rests_on__overlap=ids) | Q(memory_id__in=beside - {None}))
        memory_ids = list(made.filter(action=Action.CREATE).values_list("memory_id", flat=True))
        resting.filter(rests_on__overlap=ids).delete()
        about.delete()


def purge_dropped_notes(scope: Scope, *, thread: str) -> None:
    """Purge the person's expired notes of a thread, which survive only in the journal."""
    dropped = Change.objects.filter(tenant=scope.tenant_id, action=Action.DROP)
    notes = dropped.filter(rests_on__isnull=False, person=scope.person_id, before__thread=thread)
    purge_journal(scope, memory_ids=list(notes.values_list("memory_id", flat=True)))


def _to_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    return str(value) if isinstance(value, UUID) else value
