"""Writes index rows. Call it in a scope."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

import numpy as np
from django.db import connection

from memory.embedding.protocol import Vectors
from memory.models import Embedding, Memory, Posting, Sketch, Wording
from memory.recall import keys
from memory.recall.wording import read_wording
from tenants.audit import lock_tenant
from tenants.scope import Scope


def store_index(
    scope: Scope,
    memories: Sequence[Memory],
    model: str,
    vectors: Mapping[UUID, Vectors],
    *,
    new: bool = False,
) -> None:
    """In place of any earlier index, so that a memory never has two models' vectors."""
    read = [read_wording(memory, scope.tenant.zone) for memory in memories]
    lock_tenant(scope)  # `shelves` counts on it.
    if not new:
        _delete([memory.pk for memory in memories])
    Wording.objects.bulk_create(wording for wording, _ in read)
    _insert(
        scope,
        Posting,
        {"memory_id": "uuid", "length": "int2", "term": "int8", "count": "int2", "asked": "bool"},
        [(each.memory_id, each.length, *row) for each, postings in read for row in postings],
    )
    embedded, sketches = [], []
    for memory, (wording, _) in zip(memories, read, strict=True):
        if (vector := vectors.get(memory.pk)) is not None:
            owner = (memory.tenant_id, memory.person_id)
            shelf = keys.shelf_key(owner, wording.pool, model, len(vector))
            embedded.append((memory.pk, model, vector_text(vector)))
            sketches.append((memory.pk, shelf, sign_bits(vector)))
    _insert(scope, Embedding, {"memory_id": "uuid", "model": "text", "vector": "halfvec"}, embedded)
    _insert(scope, Sketch, {"memory_id": "uuid", "shelf": "int8", "bits": "varbit"}, sketches)


def vector_text(vector: Vectors) -> str:
    # Whole numbers print many times faster than fractions, and half precision keeps no more.
    return f"[{'e-6,'.join(map(str, np.rint(vector * 1e6).astype(int).tolist()))}e-6]"


def sign_bits(vector: Vectors) -> str:
    return ((vector > 0).astype(np.uint8) + ord("0")).tobytes().decode()


def array_text(values: Sequence[Any]) -> str:
    """An array of ids or numbers. The driver would take longer than the query to write it."""
    return "{" + ",".join(v.hex if isinstance(v, UUID) else str(v) for v in values) + "}"


def _delete(ids: list[UUID]) -> None:
    with connection.cursor() as cursor:
        for model in (Embedding, Sketch, Posting, Wording):
            # One probe for each id: with no statistics, a long list would scan the table.
            table = model._meta.db_table
            cursor.execute(
                f"DELETE FROM {table} WHERE id = ANY(ARRAY("
                "SELECT old.id FROM unnest(%s::uuid[]) wanted, "
                f"LATERAL (SELECT id FROM {table} WHERE memory_id = wanted OFFSET 0) old))",
                [array_text(ids)],
            )


def _insert(
    scope: Scope, model: Any, types: dict[str, str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """One statement of arrays, as row-level security forbids COPY."""
    if not rows:
        return
    quoted = ("text", "halfvec")
    columns = [
        list(column) if kind in quoted else array_text(column)
        for kind, column in zip(types.values(), zip(*rows, strict=True), strict=True)
    ]
    arrays = ", ".join(f"%s::{kind}[]" for kind in types.values())
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} (tenant_id, {', '.join(types)}) "
            f"SELECT %s, * FROM unnest({arrays})",
            [scope.tenant_id, *columns],
        )
