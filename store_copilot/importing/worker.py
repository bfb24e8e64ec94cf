"""Runs import jobs. If a worker dies, its transaction rolls back and another starts over."""

import logging
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from django.db import Error, InterfaceError, OperationalError
from django.db.models import Exists
from django.utils import timezone

from store_copilot.importing import jobs
from store_copilot.importing.jobs import JOB_KIND, Status, import_parsed, jobs_of, parse_for_shop
from store_copilot.importing.records import Layout, ParsedFile, Undecided
from store_copilot.models import ImportFile, ImportJob
from store_copilot.sales import lock_sales
from tenants.errors import NotFound, Refusal
from tenants.jobs import Lease, LeaseLost, clear_due, limit_lock_wait, set_due
from tenants.models import Person
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

MAX_CRASHES = 3
SAMPLE_ROWS = 5
PROGRESS_SECONDS = 0.5
STARTED = 0.01  # With no progress at all, an import is waiting its turn.


class _Progress:
    """The job's progress. Parsing takes the first part of the bar, and the database the rest."""

    def __init__(self, reading_part: float) -> None:
        self.share, self.is_lost, self._part = STARTED, False, reading_part

    def abandon(self) -> None:
        self.is_lost = True

    def reading(self, share: float) -> None:
        self._reach(share * self._part)

    def writing(self, share: float) -> None:
        self._reach(self._part + share * (0.95 - self._part))

    def _reach(self, share: float) -> None:
        if self.is_lost:
            raise LeaseLost
        self.share = max(share, STARTED)


def perform_import(lease: Lease) -> None:
    """Take an import's next step, or delete one that was abandoned for a day."""
    if (job := _start_step(lease)) is None:
        return
    meter = _Progress(0.4 if job.status == Status.IMPORTING else 0.7)
    lease.on_lost = meter.abandon
    with _saving_progress(lease, meter):
        try:
            _run_step(lease, job, meter)
        except Undecided as doubt:
            question = {"option": doubt.option, "answers": doubt.answers}
            status = Status.UNDECIDED if job.attended else Status.FAILED
            _end_step(lease, job, status, doubt.layout, problem=str(doubt), question=question)
        except Refusal as refusal:
            # While its header is known, the owner can still put the mapping right.
            status = Status.UNDECIDED if job.attended and job.layout else Status.FAILED
            _end_step(lease, job, status, problem=str(refusal))
        except (LeaseLost, OperationalError, InterfaceError):
            raise  # After a database's restart or a deadlock, it is tried again.
        except Exception:
            logger.exception("The import %s failed", job.pk)
            problem = "The server failed on this file, and nothing was imported. Its log says why."
            _end_step(lease, job, Status.FAILED, problem=problem)


def _start_step(lease: Lease) -> ImportJob | None:
    scope = lease.scope
    with suppress(NotFound), scoped(scope):
        limit_lock_wait()
        lock_sales(scope)  # A command or an undo may hold it for minutes.
        job = jobs.find_job(scope, lease.target, lock=True)
        lease.verify()
        job.progress = STARTED
        if not job.is_busy:
            jobs.delete_job(job)
        elif lease.failures >= MAX_CRASHES:
            job.problem = (
                f"The worker stopped {MAX_CRASHES} times on this file, and nothing was "
                "imported. It may be short of memory: split the file by date."
            )
            _save_status(scope, job, Status.FAILED)
        else:
            job.save()
            return job
    return None


def _run_step(lease: Lease, job: ImportJob, meter: _Progress) -> None:
    tenant = lease.scope
    reading = parse_for_shop(
        tenant, _load_file(tenant, job), name=job.name, choices=job.choices, progress=meter.reading
    )
    job.layout = asdict(reading.layout)
    dry_run = job.status == Status.READING
    with scoped(tenant):
        is_known = Person.objects.filter(pk=job.person_id).exists() if job.person_id else False
        actor = Scope(tenant.tenant_id, job.person_id if is_known else None, key_id=job.key_id)
        result = import_parsed(
            actor,
            reading,
            name=job.name,
            choices=job.choices,
            dry_run=dry_run,
            progress=meter.writing,
        )
        previewed = Status.READY if job.attended else Status.CHECKED
        _end_step(
            lease,
            job,
            previewed if dry_run else Status.COMPLETED,
            result=result.as_json(jobs.MAX_SKIPPED_STORED),
            sample=_sample(tenant, reading),
            batch_id=result.batch_id,
            progress=1,
        )


def _load_file(scope: Scope, job: ImportJob) -> bytes:
    with scoped(scope):
        file = ImportFile.objects.filter(tenant=scope.tenant_id, job=job).first()
    if file is None:
        raise LeaseLost
    return zlib.decompress(file.content)


def _sample(scope: Scope, reading: ParsedFile) -> list[dict[str, Any]]:
    """The first rows as they were understood, with times as the shop's own clock shows them."""
    rows = [item._asdict() for item in reading.items[:SAMPLE_ROWS]]
    for line in reading.lines[:SAMPLE_ROWS]:
        time = f"{line.sold_at.astimezone(scope.tenant.zone):%H:%M}" if line.sold_at else ""
        rows.append({**line._asdict(), "sold_at": time})
    return rows


def _end_step(
    lease: Lease, claimed: ImportJob, status: str, layout: Layout | None = None, **fields: Any
) -> None:
    """In the import's own transaction, so that a worker which lost its lease commits nothing."""
    scope = lease.scope
    with scoped(scope):
        try:
            job = jobs.find_job(scope, claimed.pk, lock=True)
        except NotFound:
            raise LeaseLost from None
        lease.verify()
        job.layout = asdict(layout) if layout else claimed.layout
        for name, value in fields.items():
            setattr(job, name, value)
        _save_status(scope, job, status)


def _save_status(scope: Scope, job: ImportJob, status: str) -> None:
    job.status = status
    if not job.is_waiting:
        ImportFile.objects.filter(job=job).delete()
        job.sample = []
    if status == Status.COMPLETED:
        job.layout, job.choices = None, {}
        clear_due(kind=JOB_KIND, target=job.pk)
    else:
        set_due(scope, kind=JOB_KIND, target=job.pk, at=timezone.now() + jobs.RETENTION)
    job.save()


@contextmanager
def _saving_progress(lease: Lease, meter: _Progress) -> Iterator[None]:
    """On a connection of its own, since the import's transaction shows nothing until its end."""
    done, busy = threading.Event(), (Status.READING, Status.IMPORTING)
    mine = jobs_of(lease.scope).filter(Exists(lease.row), pk=lease.target, status__in=busy)

    def save() -> None:
        while not done.wait(PROGRESS_SECONDS):
            with suppress(Error), scoped(lease.scope):
                mine.update(progress=meter.share)

    thread = threading.Thread(target=save, name=f"import-{lease.target}", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
