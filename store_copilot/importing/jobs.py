"""An import job's steps: upload, answer questions, confirm or discard. Also direct imports."""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from memory.files.uploads import MEGABYTE, Upload
from store_copilot.importing.catalogue import import_items
from store_copilot.importing.reader import read_file
from store_copilot.importing.records import Choices, Layout, ParsedFile
from store_copilot.importing.result import ImportResult
from store_copilot.importing.sales import import_lines
from store_copilot.models import ImportFile, ImportJob, ImportMapping
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Forbidden, NotFound
from tenants.jobs import clear_due, set_due
from tenants.roles import is_operator
from tenants.scope import Scope, scoped

Progress = Callable[[float], None]
_REMEMBERED_CHOICES = ("kind", "mapping", "date_order", "decimal", "tax")

Status = ImportJob.Status

JOB_KIND = "import"
UPLOAD_LIMIT = 60 * MEGABYTE
RETENTION = timedelta(hours=24)
MAX_OPEN_FILES = 10
MAX_SKIPPED_STORED = 1000


def parse_for_shop(
    scope: Scope,
    content: bytes,
    *,
    name: str,
    choices: Mapping[str, Any],
    progress: Progress = lambda share: None,
) -> ParsedFile:
    """Parse a file with the shop's zone, currency and remembered choices.

    `choices` holds the fields of `Choices` that the owner gave.
    """

    def remembered(header_key: str) -> Choices | None:
        with scoped(scope):
            rows = ImportMapping.objects.filter(tenant=scope.tenant_id, header_key=header_key)
            return Choices(**row.choices) if (row := rows.first()) else None

    return read_file(
        content,
        name=name,
        zone=scope.tenant.zone,
        currency=scope.tenant.currency,
        choices=Choices(**choices),
        remembered=remembered,
        progress=progress,
    )


def import_parsed(
    scope: Scope,
    reading: ParsedFile,
    *,
    name: str,
    choices: Mapping[str, Any],
    dry_run: bool,
    progress: Progress = lambda share: None,
) -> ImportResult:
    """Save a parsed file, and remember the owner's choices for files with its header."""
    given: dict[str, Any] = {"name": name, "skipped": reading.skipped, "dry_run": dry_run}
    with scoped(scope):
        if reading.layout.kind == "catalogue":
            result = import_items(scope, reading.items, **given)
        else:
            given |= {"latest": reading.latest, "overlap": choices.get("overlap")}
            result = import_lines(scope, reading.lines, progress=progress, **given)
        if not dry_run:
            _remember_choices(scope, reading.layout, choices)
    return replace(result, notes=(*reading.notes, *result.notes))


def _remember_choices(scope: Scope, layout: Layout, choices: Mapping[str, Any]) -> None:
    if not (given := {name: choices[name] for name in _REMEMBERED_CHOICES if choices.get(name)}):
        return
    row, _ = ImportMapping.objects.get_or_create(
        tenant_id=scope.tenant_id, header_key=layout.header_key, defaults={"choices": {}}
    )
    if row.choices.get("kind") != layout.kind:
        row.choices.pop("mapping", None)
    row.choices |= {**given, "kind": layout.kind}
    if "mapping" in given:
        row.choices["mapping"] = layout.mapping
    row.save()


def jobs_of(scope: Scope) -> QuerySet[ImportJob]:
    return ImportJob.objects.filter(tenant=scope.tenant_id)


def find_job(scope: Scope, job_id: UUID, *, lock: bool = False) -> ImportJob:
    """With `lock`, call it inside a scope. The tenant's lock comes first, as in a worker."""
    rows = jobs_of(scope).filter(pk=job_id)
    with scoped(scope):
        if lock:
            lock_tenant(scope)
        job = (rows.select_for_update(no_key=True) if lock else rows).first()
    if job is None:
        raise NotFound("There is no such import. One that is never finished goes after a day.")
    return job


def preview_key(job: ImportJob) -> str:
    """Identifies the choices that a preview was made with."""
    return sha256(json.dumps(job.choices, sort_keys=True).encode()).hexdigest()


def require_importer(scope: Scope) -> None:
    if not is_operator(scope):
        raise Forbidden("Only an admin can import or undo.")


def import_file(
    scope: Scope, *, content: bytes, name: str = "", dry_run: bool = False, **choices: Any
) -> tuple[ImportResult, ImportJob | None]:
    """Import in this process, without storing the file. A dry run leaves no job."""
    require_importer(scope)
    name = Upload(name, content).name
    reading = parse_for_shop(scope, content, name=name, choices=choices)
    with scoped(scope):
        result = import_parsed(scope, reading, name=name, choices=choices, dry_run=dry_run)
        if dry_run:
            return result, None
        return result, ImportJob.objects.create(
            tenant_id=scope.tenant_id,
            person_id=scope.person_id,
            name=name,
            status=Status.COMPLETED,
            progress=1,
            result=result.as_json(MAX_SKIPPED_STORED),
            batch_id=result.batch_id,
        )


def upload_file(
    scope: Scope,
    *,
    upload: Upload,
    choices: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    attended: bool = False,
) -> ImportJob:
    """Hand a file to a worker. An attended one waits after its preview, for `confirm_import`."""
    require_importer(scope)
    upload.check_size(UPLOAD_LIMIT)
    content = zlib.compress(upload.data, 1)
    with scoped(scope):
        lock_tenant(scope)
        if ImportFile.objects.filter(tenant=scope.tenant_id).count() >= MAX_OPEN_FILES:
            raise Conflict(
                f"{MAX_OPEN_FILES} files are waiting already. Import or discard one first."
            )
        job = ImportJob(
            tenant_id=scope.tenant_id,
            name=upload.name,
            attended=attended,
            choices=dict(choices or {}),
        )
        _queue(scope, job, Status.READING if dry_run or attended else Status.IMPORTING)
        ImportFile.objects.create(tenant_id=scope.tenant_id, job=job, content=content)
        audit(scope, "import.uploaded", job.pk, bytes=len(upload.data))
    return job


def revise_import(scope: Scope, *, job_id: UUID, choices: Mapping[str, Any]) -> ImportJob:
    """Read the file again with these choices on top of the earlier ones. None withdraws one."""
    require_importer(scope)
    with scoped(scope):
        job = find_job(scope, job_id, lock=True)
        if not job.is_waiting:
            raise Conflict("This import is not waiting for an answer.")
        merged = {**job.choices, **choices}
        job.choices = {name: value for name, value in merged.items() if value is not None}
        _queue(scope, job, Status.READING)
    return job


def confirm_import(scope: Scope, *, job_id: UUID, seen: str) -> ImportJob:
    """`seen` is the `preview_key` of the preview that the owner looked at."""
    require_importer(scope)
    with scoped(scope):
        job = find_job(scope, job_id, lock=True)
        if job.status != Status.READY:
            raise Conflict("This import is not waiting to be confirmed.")
        if seen != preview_key(job):
            raise Conflict("The preview changed in another tab. Check it, and confirm again.")
        _queue(scope, job, Status.IMPORTING)
    return job


def discard_import(scope: Scope, *, job_id: UUID) -> None:
    """Delete a job whose file has not been imported."""
    require_importer(scope)
    with scoped(scope):
        job = find_job(scope, job_id, lock=True)
        if job.status in (Status.IMPORTING, Status.COMPLETED, Status.UNDONE):
            raise Conflict("It is too late to discard this file. An import can be undone.")
        delete_job(job)
        audit(scope, "import.discarded", job_id)


def delete_job(job: ImportJob) -> None:
    clear_due(kind=JOB_KIND, target=job.pk)
    job.delete()


def _queue(scope: Scope, job: ImportJob, status: str) -> None:
    job.person_id, job.key_id = scope.person_id, scope.key_id
    job.status, job.progress = status, 0
    job.problem, job.question, job.result = "", None, None
    job.save()
    set_due(scope, kind=JOB_KIND, target=job.pk)
