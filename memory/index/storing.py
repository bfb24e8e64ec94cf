"""Writes index rows. Call it in a scope."""

from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np
from django.db import connection

from memory.arrays import array_text, insert_rows
from memory.index import keys
from memory.index.features import read_wording
from memory.index.protocol import Vectors
from memory.models import Embedding, Memory, Posting, Sketch, Wording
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
    insert_rows(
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
    insert_rows(
        scope, Embedding, {"memory_id": "uuid", "model": "text", "vector": "halfvec"}, embedded
    )
    insert_rows(scope, Sketch, {"memory_id": "uuid", "shelf": "int8", "bits": "varbit"}, sketches)


def vector_text(vector: Vectors) -> str:
    # Whole numbers print many times faster than fractions, and half precision keeps no more.
    return f"[{'e-6,'.join(map(str, np.rint(vector * 1e6).astype(int).tolist()))}e-6]"


def sign_bits(vector: Vectors) -> str:
    return ((vector > 0).astype(np.uint8) + ord("0")).tobytes().decode()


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
