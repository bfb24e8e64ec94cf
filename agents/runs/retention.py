"""Keeps stored data bounded: expired conversations, old reports, and a streamed answer's pieces."""

import json
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from agents.kernel.deltas import join_deltas, text_of, with_text
from agents.kernel.events import Delta, parse_event
from agents.models import ACTIVE, Conversation, MessageBatch, Run, RunEvent
from agents.runs.conversations import find_run
from agents.runs.log import encode_event
from memory.consolidation.reports import prune_reports
from memory.store.retention import expire_threads
from tenants.audit import audit
from tenants.db import Deletion
from tenants.errors import NotFound
from tenants.jobs import Lease, set_due
from tenants.privacy.requests import drop_old_requests
from tenants.privacy.retention import retention_days
from tenants.scope import Scope, scoped

BATCH = 50  # Conversations in a transaction, during which the tenant's other writers wait.
KEEP_MESSAGE_BATCHES = timedelta(days=30)
JOIN_AFTER = timedelta(days=1)  # By then no reader has a cursor in the middle of an answer.


def apply_retention(lease: Lease) -> None:
    """One batch at a time, so that other jobs get their turn."""
    drop_old_requests(lease.scope)
    with scoped(lease.scope):
        done = MessageBatch.objects.filter(status=MessageBatch.Status.COMPLETED)
        done.filter(created_at__lt=timezone.now() - KEEP_MESSAGE_BATCHES).delete()
    if max(expire_conversations(lease.scope), prune_reports(lease.scope, limit=BATCH)) == BATCH:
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


def schedule_joining(run: Run) -> None:
    at = timezone.now() + JOIN_AFTER
    with scoped(scope := Scope(run.tenant_id)):
        if Run.objects.filter(pk=run.pk).exists():
            set_due(scope, kind="join_deltas", target=run.pk, at=at)


def join_saved_deltas(lease: Lease) -> None:
    """A text is saved in a piece for each second that it streams. The last takes all of it."""
    with suppress(NotFound), scoped(lease.scope):
        run = find_run(lease.scope, lease.target, lock=True)
        rows = run.events.filter(type__endswith="_delta").order_by("sequence")
        texts: list[list[tuple[RunEvent, Delta]]] = []
        for row in rows:
            delta = parse_event(json.loads(row.data))
            assert isinstance(delta, Delta)
            last_row, last = texts[-1][-1] if texts else (row, delta)
            if last_row.sequence + 1 != row.sequence or not join_deltas(last, delta):
                texts.append([])
            texts[-1].append((row, delta))
        for *earlier, (row, delta) in (pieces for pieces in texts if pieces[1:]):
            text = "".join(text_of(each) for _, each in (*earlier, (row, delta)))
            rows.filter(pk=row.pk).update(data=encode_event(with_text(delta, text)))
            rows.filter(pk__in=[each.pk for each, _ in earlier]).delete()
