"""Counts recalls, from which consolidation learns what matters."""

from collections.abc import Sequence

from django.db.models import F
from django.utils import timezone

from memory.models import Memory
from memory.recall.search import Recalled
from tenants.scope import Scope, scoped


def count_accesses(scope: Scope, results: Sequence[Recalled]) -> None:
    if not results:
        return
    with scoped(scope):
        for spread, field in ((False, "accesses"), (True, "spreading_accesses")):
            ids = [result.memory.pk for result in results if result.spread == spread]
            # A count is not worth a wait, or a deadlock with a write to the same rows.
            free = Memory.objects.filter(pk__in=ids).select_for_update(
                skip_locked=True, no_key=True
            )
            Memory.objects.filter(pk__in=free.values("pk")).update(
                accessed_at=timezone.now(), **{field: F(field) + 1}
            )
