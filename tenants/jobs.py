"""Queues jobs, and lets a handler settle its own. `job_worker.py` performs them.

The row in Postgres is the job. A Celery message only says that there is work, and may be lost.
"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID, uuid4

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tenants.job_kinds import WORKER_QUEUES, Queue
from tenants.models import Job
from tenants.prepared import execute
from tenants.scope import Scope

logger = logging.getLogger(__name__)

MAX_LOCK_WAIT = "1s"

_TABLE = Job._meta.db_table
_INSERT = f"""
    INSERT INTO {_TABLE} (tenant_id, kind, target, due_at, lease)
    VALUES (%(tenant)s, %(kind)s, %(target)s, %(at)s, %(lease)s) ON CONFLICT (kind, target)
"""
_REPLACE = "DO UPDATE SET due_at = excluded.due_at, lease = excluded.lease, failures = 0"

_sender, _unsent = ThreadPoolExecutor(1, "wake-worker"), set[Queue]()


class LeaseLost(Exception):
    """The job was cancelled, queued anew or given to another worker."""


@dataclass(eq=False)
class Lease:
    """A worker's hold on one job. Unless its handler sets a new due time, the job ends with it.

    Attributes:
        failures: The earlier attempts that failed, or whose worker died.
        on_lost: Called from another thread, once the lease can no longer be renewed.
    """

    scope: Scope
    kind: str
    target: UUID
    token: UUID
    failures: int = 0
    on_lost: Callable[[], object] = field(default=lambda: None)

    @property
    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(lease=self.token)

    def verify(self) -> None:
        """Raises `LeaseLost`, or else keeps the job until this transaction ends."""
        sql = f"SELECT 1 FROM {_TABLE} WHERE lease = %(lease)s FOR UPDATE"
        if not execute(sql, lease=self.token):
            raise LeaseLost

    def postpone(self, delay: timedelta = timedelta(0)) -> None:
        """Give the job back, as for its next slice or to wait out an outage."""
        self.row.update(lease=None, due_at=timezone.now() + delay)

    def retry(self, delay: timedelta) -> None:
        """As `postpone`, but this attempt counts as a failure."""
        self.row.update(lease=None, due_at=timezone.now() + delay, failures=self.failures + 1)


def set_due(scope: Scope, *, kind: str, target: UUID, at: datetime | None = None) -> None:
    """Queue a job, by default for now. It replaces the target's job of that kind, even mid-run."""
    _insert(scope, kind, target, at or timezone.now(), None, _REPLACE)
    if at is None:
        transaction.on_commit(partial(wake, settings.SYMFONIC_JOBS[kind].queue), robust=True)


def set_due_once(scope: Scope, *, kind: str, target: UUID, at: datetime) -> None:
    """As `set_due`, but a job that is there already stays. So many requests make one job."""
    _insert(scope, kind, target, at, None, "DO NOTHING")


def set_leased(scope: Scope, *, kind: str, target: UUID) -> Lease:
    """Add a job that the caller will perform itself, so that no worker takes it first."""
    lease = Lease(Scope(scope.tenant_id), kind, target, uuid4())
    _insert(scope, kind, target, lease_end(), lease.token, _REPLACE)
    return lease


def _insert(
    scope: Scope, kind: str, target: UUID, at: datetime, lease: UUID | None, on_conflict: str
) -> None:
    row = {"tenant": scope.tenant_id, "kind": kind, "target": target, "at": at, "lease": lease}
    execute(_INSERT + on_conflict, **row)


def clear_due(*, kind: str, target: UUID) -> None:
    sql = f"DELETE FROM {_TABLE} WHERE kind = %(kind)s AND target = %(target)s"
    execute(sql, kind=kind, target=target)


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.SYMFONIC_LEASE_SECONDS)


def limit_lock_wait() -> None:
    """If this transaction cannot get a lock soon, its job gives back its thread, and waits."""
    execute("SELECT set_config('lock_timeout', %(wait)s, true)", wait=MAX_LOCK_WAIT)


def wake(queue: Queue) -> None:
    """Tell a worker that there is work, without waiting for the broker."""
    if queue not in _unsent:
        _unsent.add(queue)
        _sender.submit(_send, queue)


def _send(queue: Queue) -> None:
    _unsent.discard(queue)
    try:
        current_app.send_task(
            "tenants.tasks.work", [queue], queue=WORKER_QUEUES[queue], retry=False
        )
    except Exception as error:
        logger.info("The job waits for the scheduler's next tick: %r", error)
