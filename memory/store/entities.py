"""Entities: the named things that facts are about. A name is one entity, whatever vectors say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from memory.models import Hidden, Kind, Layer, Memory
from memory.store.facts import fingerprint
from memory.store.writes import Draft, WriteResult, clean_name
from tenants.audit import audit_each
from tenants.scope import Scope


@dataclass(frozen=True)
class Entity(Draft):
    """`content` is its name, and `label` its type."""

    layer, kind = Layer.SEMANTIC, Kind.ENTITY

    def build(self, scope: Scope) -> Memory:
        row = super().build(scope)
        row.content = clean_name(row.content, name="name")
        row.fingerprint = fingerprint(row, row.content, of="entity")
        return row

    @classmethod
    def save_all(cls, scope: Scope, batch: Sequence[tuple[Self, Memory]]) -> list[WriteResult]:
        named = Memory.objects.filter(fingerprint__in=[row.fingerprint for _, row in batch])
        archived = named.filter(hidden=Hidden.ARCHIVED)
        audit_each(scope, "memory.updated", list(archived.values_list("pk", flat=True)))
        archived.update(hidden="")
        known = {entity.fingerprint: entity for entity in named}
        kept = [(known.setdefault(row.fingerprint, row), row) for _, row in batch]
        Memory.objects.bulk_create(row for entity, row in kept if entity is row)
        return [WriteResult(entity, entity is row) for entity, row in kept]
