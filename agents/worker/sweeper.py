"""Recovers overdue runs: a dead worker's, one whose task was lost, and an expired pause."""

import logging
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.gateway.ledger import write_off_run
from agents.models import Run, Status
from agents.runs import transitions
from tenants.audit import audit
from tenants.jobs import clear_due, is_due, overdue, set_due
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

MAX_RECOVERIES = 3
MAX_RESEND_LEASES = 3  # The longest wait before a queued run is sent again.


def sweep_runs() -> None:
    for scope, run_id in overdue(transitions.DUE_KIND):
        try:
            _sweep(scope, run_id)
        except Exception:
            logger.exception("Run %s could not be swept", run_id)


def _sweep(scope: Scope, run_id: UUID) -> None:
    found = Run.objects.filter(tenant=scope.tenant_id, pk=run_id)
    with scoped(scope):
        if not found.exists():
            clear_due(kind=transitions.DUE_KIND, target=run_id)
            return
        # Whoever holds the lock is alive, and may have renewed the lease since it was read.
        run = found.select_for_update(skip_locked=True, no_key=True).first()
        if run is None or not is_due(kind=transitions.DUE_KIND, target=run_id):
            return
        if run.status == Status.PAUSED:
            transitions.cancel(run, "expired")
            audit(scope, "pause.expired", run.pk)
        elif run.status == Status.QUEUED:
            transitions.queue(run)
            # Most likely it waits its turn, and a long queue must not be sent again and again.
            now, lease = timezone.now(), timedelta(seconds=settings.SYMFONIC_LEASE_SECONDS)
            wait = min(max(now - run.created_at, lease), MAX_RESEND_LEASES * lease)
            set_due(scope, kind=transitions.DUE_KIND, target=run_id, at=now + wait)
        else:
            _recover(scope, run)


def _recover(scope: Scope, run: Run) -> None:
    if run.recoveries < MAX_RECOVERIES:
        run.recoveries += 1
        transitions.queue(run)
    else:
        transitions.fail(run, "worker_lost", "The worker stopped each time it tried this turn.")
    # Other turns would wait for its reservation. Last, as the budget is locked after the tenant.
    write_off_run(scope, run.pk)
