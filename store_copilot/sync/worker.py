"""One sync or preview: claim it, read the shop's database, then write all of it or nothing."""

import logging
from datetime import date, timedelta
from uuid import UUID

from django.utils import timezone

from store_copilot.models import Connection
from store_copilot.sales import lock_sales
from store_copilot.sync.connections import DUE_KIND, INTERVAL, LEASE, RECENT_DAYS, decrypt_address
from store_copilot.sync.mapping import Mapping
from store_copilot.sync.outcome import build_outcome
from store_copilot.sync.reconcile import import_snapshot
from store_copilot.sync.snapshot import Snapshot, take_snapshot
from tenants.audit import audit
from tenants.errors import Refusal
from tenants.jobs import clear_due, is_due, set_due
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)


def perform_sync(scope: Scope, connection_id: UUID) -> None:
    """Does nothing unless the connection is due, so a second message for it is harmless."""
    claimed = _claim(scope, connection_id)
    if claimed is None:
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
        _write(scope, claimed, mapping, snapshot, recent)
    except Refusal as refusal:
        _fail(scope, claimed, str(refusal), refusal.code)
    except Exception:
        logger.exception("The sync of connection %s failed", connection_id)
        _fail(scope, claimed, "The server failed. Its log says why.", "server_error")


def _claim(scope: Scope, connection_id: UUID) -> Connection | None:
    with scoped(scope):
        connection = _lock_connection(scope, pk=connection_id)
        if connection is None or not is_due(kind=DUE_KIND, target=connection_id):
            return None
        connection.state, connection.tried_at = Connection.State.RUNNING, timezone.now()
        connection.attempt += 1
        connection.save()
        set_due(scope, kind=DUE_KIND, target=connection_id, at=connection.tried_at + LEASE)
    return connection


def _write(
    scope: Scope, claimed: Connection, mapping: Mapping, snapshot: Snapshot, recent: date
) -> None:
    with scoped(scope):
        lock_sales(scope)
        connection = _lock_connection(scope, pk=claimed.pk, attempt=claimed.attempt)
        if connection is None:  # It was disconnected, mapped anew or taken over meanwhile.
            return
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


def _fail(scope: Scope, claimed: Connection, message: str, code: str) -> None:
    with scoped(scope):
        if connection := _lock_connection(scope, pk=claimed.pk, attempt=claimed.attempt):
            if connection.error != message:  # Once, and not every hour that it lasts.
                audit(scope, "connection.failed", connection.pk, code=code)
            # Reading everything again may never succeed, and must not hold up the hourly sync.
            connection.reads_all &= connection.outcome is None
            _set_idle(scope, connection, error=message)


def _set_idle(scope: Scope, connection: Connection, *, error: str) -> None:
    connection.state, connection.error = Connection.State.IDLE, error
    connection.save()
    if connection.confirmed:
        set_due(scope, kind=DUE_KIND, target=connection.pk, at=timezone.now() + INTERVAL)
    else:
        clear_due(kind=DUE_KIND, target=connection.pk)


def _lock_connection(scope: Scope, **which: object) -> Connection | None:
    rows = Connection.objects.filter(tenant=scope.tenant_id, **which)
    return rows.select_for_update(no_key=True).first()
