"""One sync or preview: claim it, read the shop's database, then write all of it or nothing."""

import logging
from datetime import date, timedelta

from django.utils import timezone

from store_copilot.models import Connection
from store_copilot.sales import lock_sales
from store_copilot.sync.connections import INTERVAL, RECENT_DAYS, decrypt_address
from store_copilot.sync.mapping import Mapping
from store_copilot.sync.outcome import build_outcome
from store_copilot.sync.reconcile import import_snapshot
from store_copilot.sync.snapshot import Snapshot, take_snapshot
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.jobs import Lease, LeaseLost, clear_due, limit_lock_wait, set_due
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)


MAX_CRASHES = 3


def perform_sync(lease: Lease) -> None:
    scope, claimed = lease.scope, _start(lease)
    if lease.failures >= MAX_CRASHES:
        message = f"The worker stopped {MAX_CRASHES} times on it. Set a later first day."
        _fail(lease, message, "worker_lost")
        return
    try:
        assert claimed.mapping
        mapping, tenant = Mapping.model_validate(claimed.mapping), scope.tenant
        last = (claimed.synced_at or timezone.now()).astimezone(tenant.zone).date()
        recent = max(last - timedelta(days=RECENT_DAYS), mapping.since or date.min)
        snapshot = take_snapshot(
            decrypt_address(scope, claimed),
            mapping,
            since=mapping.since if claimed.reads_all else recent,
            zone=tenant.zone,
            currency=tenant.currency,
        )
        _write(lease, mapping, snapshot, recent)
    except Refusal as refusal:
        _fail(lease, str(refusal), refusal.code)
    except LeaseLost:
        raise
    except Exception:
        logger.exception("The sync of connection %s failed", lease.target)
        _fail(lease, "The server failed. Its log says why.", "server_error")


def _start(lease: Lease) -> Connection:
    with scoped(lease.scope):
        limit_lock_wait()
        lock_sales(lease.scope)  # A command or an undo may hold it for minutes.
        connection = _lock_connection(lease)
        connection.state, connection.tried_at = Connection.State.RUNNING, timezone.now()
        connection.save()
    return connection


def _write(lease: Lease, mapping: Mapping, snapshot: Snapshot, recent: date) -> None:
    scope = lease.scope
    with scoped(scope):
        lock_sales(scope)
        connection = _lock_connection(lease)
        name = f"Database: {mapping.sales.table}"[:255]
        result = import_snapshot(scope, connection, snapshot, name=name, recent=recent)
        outcome = build_outcome(snapshot, result, scope.tenant.currency)
        if connection.confirmed:
            connection.synced_at, connection.reads_all = connection.tried_at, False
            connection.missing = ""
            counts = outcome.model_dump(include={"added", "removed", "counted"})
            if any(counts.values()):
                audit(scope, "connection.synced", connection.pk, **counts)
        connection.outcome = outcome.model_dump(mode="json")
        _set_idle(scope, connection, error="")


def _fail(lease: Lease, message: str, code: str) -> None:
    with scoped(scope := lease.scope):
        connection = _lock_connection(lease)
        if connection.error != message:  # Once, and not every hour that it lasts.
            audit(scope, "connection.failed", connection.pk, code=code)
        # Reading everything again may never succeed, and must not hold up the hourly sync.
        connection.reads_all &= connection.outcome is None
        _set_idle(scope, connection, error=message)


def _set_idle(scope: Scope, connection: Connection, *, error: str) -> None:
    connection.state, connection.error = Connection.State.IDLE, error
    connection.save()
    if connection.confirmed:
        set_due(scope, kind=Connection.JOB_KIND, target=connection.pk, at=timezone.now() + INTERVAL)
    else:
        clear_due(kind=Connection.JOB_KIND, target=connection.pk)


def _lock_connection(lease: Lease) -> Connection:
    """Raises `LeaseLost` if it was disconnected, mapped anew or taken over meanwhile."""
    rows = Connection.objects.filter(tenant=lease.scope.tenant_id, pk=lease.target)
    connection = rows.select_for_update(no_key=True).first()
    lease.verify()
    if connection is None:
        raise LeaseLost
    return connection
