"""Counts recalls, from which consolidation learns what matters."""

from collections.abc import Sequence

from django.utils import timezone

from memory.recall.search import Recalled
from tenants.prepared import array_text, execute
from tenants.scope import Scope, scoped

# A count is not worth a wait, or a deadlock with a write to the same rows.
_COUNT = """
    UPDATE memory_memory SET accessed_at = %(now)s,
        accesses = accesses + (id <> ALL(%(spread)s::uuid[]))::int,
        spreading_accesses = spreading_accesses + (id = ANY(%(spread)s::uuid[]))::int
    WHERE id = ANY(ARRAY(
        SELECT id FROM memory_memory WHERE id = ANY(%(ids)s::uuid[]) FOR NO KEY UPDATE SKIP LOCKED
    ))
"""


def count_accesses(scope: Scope, results: Sequence[Recalled]) -> None:
    if results:
        ids = array_text(each.memory.pk for each in results)
        spread = array_text(each.memory.pk for each in results if each.spread)
        with scoped(scope, savepoint=False):
            execute(_COUNT, now=timezone.now(), ids=ids, spread=spread)
