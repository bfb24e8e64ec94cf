"""Claims jobs fairly, keeps their leases alive, and performs them."""

import json
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection
from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string
from psycopg.errors import LockNotAvailable

from tenants.job_kinds import Queue, log_context
from tenants.jobs import Lease, LeaseLost, lease_end, wake
from tenants.models import Job, Tenant
from tenants.prepared import array_text, execute
from tenants.scope import Scope

logger = logging.getLogger(__name__)

SHARE = 3  # A tenant may hold up to so many threads for each one that it leaves free.
LOCK_RETRY = timedelta(seconds=2)
MAX_BACKOFF_SECONDS = 600
REMEMBERED_TENANTS = 100

_TABLE = Job._meta.db_table
_TAKE = f"""
    UPDATE {_TABLE} SET lease = %(lease)s, due_at = %(until)s,
        failures = failures + (lease IS NOT NULL)::int
"""
_CLAIM = f"""
    WITH running AS (
        SELECT tenant_id, kind FROM {_TABLE}
        WHERE lease IS NOT NULL AND due_at > %(now)s AND kind = ANY(%(kinds)s::text[])
    ), waiting AS (
        SELECT tenant_id, kind, min(due_at) AS since, count(*) AS jobs FROM {_TABLE} job
        WHERE kind = ANY(%(kinds)s::text[]) AND due_at <= %(now)s
        AND tenant_id <> ALL(%(full)s::uuid[])
        GROUP BY tenant_id, kind
        HAVING NOT EXISTS (
            SELECT FROM running WHERE tenant_id = job.tenant_id
            AND %(lanes)s::jsonb ->> kind = %(lanes)s::jsonb ->> job.kind
        )
    ), in_turn AS (
        SELECT * FROM waiting ORDER BY
            (SELECT count(*) FROM running WHERE tenant_id = waiting.tenant_id),
            array_position(%(served)s::uuid[], tenant_id) NULLS FIRST,
            (tenant_id, kind) IN (SELECT * FROM running),
            since
    )
    {_TAKE} WHERE id = (
        SELECT oldest.id FROM in_turn, LATERAL (
            SELECT id FROM {_TABLE} WHERE kind = in_turn.kind AND tenant_id = in_turn.tenant_id
            AND due_at BETWEEN in_turn.since AND %(now)s
            ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
        ) oldest LIMIT 1
    ) RETURNING tenant_id, kind, target, failures, (SELECT sum(jobs) > 1 FROM waiting)
"""
# A row that is locked is in the hands of its own job, which must not hold up the other leases.
_RENEW = f"""
    WITH renewed AS (
        UPDATE {_TABLE} SET due_at = %(until)s WHERE id IN (
            SELECT id FROM {_TABLE} WHERE lease = ANY(%(leases)s) FOR UPDATE SKIP LOCKED
        )
    ) SELECT lease FROM {_TABLE} WHERE lease = ANY(%(leases)s)
"""


@dataclass
class Slots:
    """The threads that this process has for one queue, and which tenants hold them."""

    size: int = 1
    held: Counter[UUID] = field(default_factory=Counter)
    served: list[UUID] = field(default_factory=list)  # The latest last.
    lock: threading.Lock = field(default_factory=threading.Lock)

    def claim(self, queue: Queue) -> Lease | None:
        """The oldest job of the tenant with the fewest running. Tenants that tie take turns."""
        kinds = {name: kind for name, kind in settings.SYMFONIC_JOBS.items() if kind.queue == queue}
        with self.lock, _released_connection():
            if (free := self.size - self.held.total()) <= 0:
                return None
            token = uuid4()
            rows = execute(
                _CLAIM,
                kinds=array_text(kinds),
                lanes=json.dumps({name: kind.lane for name, kind in kinds.items()}),
                full=array_text(x for x, held in self.held.items() if held >= SHARE * (free - 1)),
                served=array_text(self.served),
                lease=token,
                now=timezone.now(),
                until=lease_end(),
            )
            if not rows:
                return None
            tenant_id, kind, target, failures, has_more = rows[0]
            self.held[tenant_id] += 1
            others = [pk for pk in self.served[-REMEMBERED_TENANTS:] if pk != tenant_id]
            self.served = [*others, tenant_id]
        if has_more and free > 1:
            wake(queue)
        return Lease(Scope(tenant_id), kind, target, token, failures)

    def release(self, lease: Lease) -> None:
        with self.lock:
            self.held -= Counter([lease.scope.tenant_id])


slots: dict[Queue, Slots] = {"turns": Slots(), "background": Slots(), "timers": Slots()}


def share_threads(threads: int, celery_queues: list[str]) -> None:
    """Divide a worker's threads among its queues. One is kept for timers. With 0, it stops."""
    has_timers = "background" in celery_queues
    spare = threads - has_timers
    for_turns = spare if not has_timers else spare * 3 // 4 if "turns" in celery_queues else 0
    slots["timers"].size = min(threads, 1)
    slots["turns"].size = max(for_turns, min(threads, 1))
    slots["background"].size = max(spare - for_turns, min(threads, 1))


def work(queue: Queue) -> None:
    """Perform jobs until none is left that this process may take."""
    try:
        while lease := slots[queue].claim(queue):
            try:
                perform(lease)
            finally:
                slots[queue].release(lease)
    except (OperationalError, InterfaceError) as error:
        # A lease that could not be given back runs out, and its job is tried again.
        logger.warning("Jobs wait for the database: %s", error)


def perform(lease: Lease) -> None:
    try:
        with holding(lease):
            import_string(settings.SYMFONIC_JOBS[lease.kind].handler)(lease)
    except Exception as error:
        with _logging_as(lease), _released_connection():
            if isinstance(error.__cause__, LockNotAvailable):
                lease.postpone(LOCK_RETRY)
                return
            if isinstance(error, OperationalError | InterfaceError):
                logger.warning(
                    "The %s job %s lost the database: %s", lease.kind, lease.target, error
                )
            else:
                logger.exception("The %s job %s failed", lease.kind, lease.target)
            lease.retry(timedelta(seconds=min(2 ** min(lease.failures, 20), MAX_BACKOFF_SECONDS)))


def claim_job(*, kind: str, target: UUID) -> Lease | None:
    """Take this job whatever its due time, to perform it here. None if a worker holds it."""
    token = uuid4()
    with _released_connection():
        rows = execute(
            f"""{_TAKE} WHERE kind = %(kind)s AND target = %(target)s
            AND (lease IS NULL OR due_at <= %(now)s) RETURNING tenant_id, failures""",
            kind=kind,
            target=target,
            lease=token,
            now=timezone.now(),
            until=lease_end(),
        )
    return Lease(Scope(rows[0][0]), kind, target, token, rows[0][1]) if rows else None


@contextmanager
def holding(lease: Lease) -> Iterator[None]:
    """Renew the lease while the block runs. If the block completes, so does the job."""
    _heartbeat.add(lease)
    try:
        with _logging_as(lease), suppress(LeaseLost):
            yield
            _end(lease)
    finally:
        _heartbeat.leases.discard(lease)


@contextmanager
def _logging_as(lease: Lease) -> Iterator[None]:
    ids = {"tenant_id": str(lease.scope.tenant_id), f"{lease.kind}_id": str(lease.target)}
    context = log_context.set({"task": lease.kind, **ids})
    try:
        yield
    finally:
        log_context.reset(context)


def _end(lease: Lease) -> None:
    with _released_connection():
        if every := settings.SYMFONIC_JOBS[lease.kind].every:
            due_at = timezone.now() + timedelta(seconds=every)
            lease.row.update(lease=None, failures=0, due_at=due_at)
        else:
            execute(f"DELETE FROM {_TABLE} WHERE lease = %(lease)s", lease=lease.token)


def plan_recurring_jobs() -> None:
    """Give each tenant the recurring jobs that it lacks."""
    with _released_connection():
        for name in (name for name, kind in settings.SYMFONIC_JOBS.items() if kind.every):
            lacking = Tenant.without_sandboxes().filter(
                ~Q(pk__in=Job.objects.filter(kind=name).values("target"))
            )
            jobs = (Job(tenant=x, kind=name, target=x.pk, due_at=timezone.now()) for x in lacking)
            Job.objects.bulk_create(jobs, ignore_conflicts=True)


class _Heartbeat:
    """One thread renews all of this process's leases, in one statement."""

    def __init__(self) -> None:
        self.leases: set[Lease] = set()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def add(self, lease: Lease) -> None:
        self.leases.add(lease)
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        renewed = time.monotonic()
        while True:
            time.sleep(min(settings.SYMFONIC_LEASE_SECONDS / 8, 0.5))
            if time.monotonic() - renewed > settings.SYMFONIC_LEASE_SECONDS / 5:
                renewed = time.monotonic()
                self._renew(list(self.leases))

    def _renew(self, leases: list[Lease]) -> None:
        if not leases:
            return
        try:
            with _released_connection():
                held = execute(_RENEW, leases=[each.token for each in leases], until=lease_end())
        except Error as error:
            logger.warning("The leases were not renewed: %s", error)
            return
        for lease in leases:
            if (lease.token,) not in held:
                lease.on_lost()


_heartbeat = _Heartbeat()


@contextmanager
def _released_connection() -> Iterator[None]:
    """For statements outside a scope, whose end would give the connection back to the pool."""
    try:
        yield
    finally:
        if not connection.in_atomic_block:
            connection.close()
