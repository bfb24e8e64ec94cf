"""When a connection is next read. Postgres holds the time, and the broker only wakes a worker."""

from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone

from store_copilot.models import Connection
from tenants.jobs import overdue, set_due
from tenants.models import DueWork
from tenants.scope import Scope
from tenants.waking import send_on_commit

DUE_KIND = "store_sync"
INTERVAL = timedelta(hours=1)
LEASE = timedelta(minutes=15)  # After which a sync whose worker died is begun again.
RECENT_DAYS = 30  # Before the last sync. A row edited or deleted in them is corrected.


def queue_sync(scope: Scope, connection: Connection) -> None:
    """Under the connection's lock. It saves the connection, and any sync under way is void."""
    connection.state, connection.error = Connection.State.QUEUED, ""
    connection.attempt += 1
    connection.save()
    set_due(scope, kind=DUE_KIND, target=connection.pk, at=timezone.now())
    _wake_worker(scope, connection.pk)


def wake_due_syncs() -> None:
    for scope, connection_id in overdue(DUE_KIND):
        _wake_worker(scope, connection_id)


def next_sync_at(connection: Connection) -> datetime | None:
    if connection.state != Connection.State.IDLE:
        return None
    due = DueWork.objects.filter(kind=DUE_KIND, target=connection.pk)
    return due.values_list("due_at", flat=True).first()


def _wake_worker(scope: Scope, connection_id: UUID) -> None:
    send_on_commit("store_copilot.sync.tasks.sync", scope, connection_id)
