"""Finds out what forgetting would take, without taking it."""

from collections import defaultdict
from uuid import UUID

from django.db import transaction
from django.db.models import Max

from memory.store.deletion import forget
from tenants.audit import lock_tenant
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped


def rehearse_forgetting(scope: Scope, ids: list[UUID]) -> dict[str, set[UUID]]:
    """Forget, read what that audited, and roll back, so the warning cannot differ from the act."""
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id)
    touched = defaultdict(set)
    with scoped(scope):
        lock_tenant(scope)
        last = entries.aggregate(last=Max("sequence", default=0))["last"]
        with transaction.atomic():
            forget(scope, memory_ids=ids)
            for entry in entries.filter(sequence__gt=last, action__startswith="memory."):
                touched[entry.action].add(UUID(entry.target))
            transaction.set_rollback(True)
    return touched
