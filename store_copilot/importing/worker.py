"""Runs import jobs. If a worker dies, its transaction rolls back and another starts over."""

import logging
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any
from uuid import UUID, uuid4

from django.db import Error, InterfaceError, OperationalError
from django.utils import timezone

from store_copilot.importing import jobs
from store_copilot.importing.jobs import DUE_KIND, Status, import_parsed, jobs_of, parse_for_shop
from store_copilot.importing.records import Layout, ParsedFile, Undecided
from store_copilot.models import ImportFile, ImportJob
from tenants.errors import NotFound, Refusal
from tenants.jobs import clear_due, is_due, overdue, set_due
from tenants.models import Person
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

MAX_CRASHES = 3
SAMPLE_ROWS = 5
HEARTBEAT_SECONDS = 0.5


class _ClaimLost(Exception):
    """The job was discarded, erased or given to another worker."""


class _Progress:
    """The job's progress. Parsing takes the first part of the bar, and the database the rest."""

    def __init__(self, reading_part: float) -> None:
        self.share, self.is_lost, self._part = 0.0, False, reading_part

    def reading(self, share: float) -> None:
        self._reach(share * self._part)

    def writing(self, share: float) -> None:
        self._reach(self._part + share * (0.95 - self._part))

    def _reach(self, share: float) -> None:
        if self.is_lost:
            raise _ClaimLost
        self.share = share


def perform_import(tenant: Scope, job_id: UUID) -> None:
    """A second message for the same step finds it claimed or done, and does nothing."""
    with scoped(tenant):
        steps = (Status.READING, Status.IMPORTING)
        unclaimed = jobs_of(tenant).filter(pk=job_id, claim=None, status__in=steps)
        if not unclaimed.update(claim=uuid4()):
            return
        jobs.extend_lease(tenant, job_id)
        job = jobs.find_job(tenant, job_id)
    meter = _Progress(0.4 if job.status == Status.IMPORTING else 0.7)
    with suppress(_ClaimLost), _heartbeat(tenant, job, meter):
        try:
            _run_step(tenant, job, meter)
        except Undecided as doubt:
            question = {"option": doubt.option, "answers": doubt.answers}
            status = Status.UNDECIDED if job.attended else Status.FAILED
            _end_step(tenant, job, status, doubt.layout, problem=str(doubt), question=question)
        except Refusal as refusal:
            # While its header is known, the owner can still put the mapping right.
            status = Status.UNDECIDED if job.attended and job.layout else Status.FAILED
            _end_step(tenant, job, status, problem=str(refusal))
        except (_ClaimLost, OperationalError, InterfaceError):
            raise  # After a database's restart or a deadlock, the sweeper has it tried again.
        except Exception:
            logger.exception("The import %s failed", job_id)
            problem = "The server failed on this file, and nothing was imported. Its log says why."
            _end_step(tenant, job, Status.FAILED, problem=problem)


def sweep_imports() -> None:
    """Requeue jobs that a worker or the broker lost, and delete those abandoned for a day."""
    for scope, job_id in overdue(DUE_KIND):
        with scoped(scope):
            rows = jobs_of(scope).select_for_update(skip_locked=True)
            job = rows.filter(pk=job_id).first()
            if job is None or not is_due(kind=DUE_KIND, target=job_id):
                continue
            if not job.is_busy:
                jobs.delete_job(job)
                continue
            job.losses += job.claim is not None
            job.claim, job.progress = None, 0
            if job.losses < MAX_CRASHES:
                job.save()
                jobs.wake_worker(scope, job_id)
            else:
                job.problem = (
                    f"The worker stopped {MAX_CRASHES} times on this file, and nothing was "
                    "imported. It may be short of memory: split the file by date."
                )
                _save_status(scope, job, Status.FAILED)


def _run_step(tenant: Scope, job: ImportJob, meter: _Progress) -> None:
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
            tenant,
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
        raise _ClaimLost
    return zlib.decompress(file.content)


def _sample(scope: Scope, reading: ParsedFile) -> list[dict[str, Any]]:
    """The first rows as they were understood, with times as the shop's own clock shows them."""
    rows = [item._asdict() for item in reading.items[:SAMPLE_ROWS]]
    for line in reading.lines[:SAMPLE_ROWS]:
        time = f"{line.sold_at.astimezone(scope.tenant.zone):%H:%M}" if line.sold_at else ""
        rows.append({**line._asdict(), "sold_at": time})
    return rows


def _end_step(
    scope: Scope, claimed: ImportJob, status: str, layout: Layout | None = None, **fields: Any
) -> None:
    """In the import's own transaction, so that a worker which lost its claim commits nothing."""
    with scoped(scope):
        try:
            job = jobs.find_job(scope, claimed.pk, lock=True)
        except NotFound:
            raise _ClaimLost from None
        if job.claim != claimed.claim:
            raise _ClaimLost
        job.claim, job.layout = None, asdict(layout) if layout else claimed.layout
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
        clear_due(kind=DUE_KIND, target=job.pk)
    else:
        set_due(scope, kind=DUE_KIND, target=job.pk, at=timezone.now() + jobs.RETENTION)
    job.save()


@contextmanager
def _heartbeat(scope: Scope, job: ImportJob, meter: _Progress) -> Iterator[None]:
    """Saves progress and renews the lease on a connection of its own, where others can see both."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                with scoped(scope):
                    mine = jobs_of(scope).filter(pk=job.pk, claim=job.claim)
                    if not mine.update(progress=meter.share):
                        meter.is_lost = True
                        return
                    jobs.extend_lease(scope, job.pk)
            except Error as error:
                logger.warning("The lease of the import %s was not renewed: %s", job.pk, error)

    thread = threading.Thread(target=beat, name=f"import-{job.pk}", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
