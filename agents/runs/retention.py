"""Deletes the conversations that are past their tenant's retention period."""

from datetime import timedelta

from django.utils import timezone

from agents.models import ACTIVE, Conversation, Run
from memory.store.retention import expire_threads
from tenants.audit import audit
from tenants.db import Deletion
from tenants.jobs import Lease
from tenants.privacy.requests import drop_old_requests
from tenants.privacy.retention import retention_days
from tenants.scope import Scope, scoped

BATCH = 50  # Conversations in a transaction, during which the tenant's other writers wait.


def apply_retention(lease: Lease) -> None:
    """One batch at a time, so that other jobs get their turn."""
    drop_old_requests(lease.scope)
    if expire_conversations(lease.scope) == BATCH:
        with scoped(lease.scope):
            lease.postpone()


def expire_conversations(scope: Scope) -> int:
    """Delete one batch, oldest first, and give its size. One with an active run is left."""
    with scoped(scope):
        if (days := retention_days(scope)) is None:
            return 0
        old = Conversation.objects.filter(
            tenant=scope.tenant_id, updated_at__lt=timezone.now() - timedelta(days=days)
        ).exclude(runs__status__in=ACTIVE)
        # Whoever holds the lock of one is adding a message to it, or deleting it.
        batch = list(old.select_for_update(skip_locked=True).order_by("updated_at")[:BATCH])
        if not batch:
            return 0
        list(Run.objects.filter(conversation__in=batch).select_for_update().values_list("pk"))
        memories = expire_threads(scope, threads=[(each.person_id, str(each.pk)) for each in batch])
        Deletion().delete(Conversation.objects.filter(pk__in=[each.pk for each in batch]))
        audit(scope, "retention.applied", conversations=len(batch), memories=memories, days=days)
    return len(batch)
