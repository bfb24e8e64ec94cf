"""Routes that import a file, and read and undo an import."""

import time
from uuid import UUID

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memory.files.uploads import MEGABYTE, single_upload
from store_copilot.api import schemas
from store_copilot.importing.jobs import (
    UPLOAD_LIMIT,
    Status,
    discard_import,
    find_job,
    jobs_of,
    upload_file,
)
from store_copilot.importing.records import parse_choices
from store_copilot.importing.undo import undo_import
from store_copilot.models import ImportJob
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.schemas import Json, Page

POLL_SECONDS = 0.2


class ImportForm(StrictSerializer):
    file = serializers.FileField(allow_empty_file=True)
    dry_run = serializers.BooleanField(default=False)
    wait = serializers.IntegerField(min_value=0, max_value=300, default=50)
    encoding = serializers.CharField(required=False)
    date_order = serializers.CharField(required=False)
    decimal = serializers.CharField(required=False)
    tax = serializers.CharField(required=False)
    overlap = serializers.CharField(required=False)
    sheet = serializers.CharField(required=False)
    kind = serializers.CharField(required=False)
    map = serializers.ListField(child=serializers.CharField(), required=False)


class ImportQuery(PageQuery):
    syncs = serializers.BooleanField(default=False, help_text="List syncs too.")


class Imports(KeyView):
    parser_classes = [MultiPartParser]
    max_body = UPLOAD_LIMIT + MEGABYTE

    @route("List imports", Page[schemas.Import], query=ImportQuery)
    def get(self, request: Request) -> Response:
        jobs = jobs_of(self.scope)
        jobs = jobs if self.query()["syncs"] else jobs.filter(is_sync=False)
        return self.page(jobs, order="-created_at", show=schemas.Import.dump)

    @route(
        "Import a file",
        dict.fromkeys((200, 201, 202), schemas.ImportDetails) | {400: schemas.ImportRefused},
        form=ImportForm,
        admin=True,
    )
    def post(self, request: Request) -> Response:
        """It gives 201 once imported, 200 for a dry run, and 202 if `wait` runs out first."""
        body = self.body()
        upload = single_upload(request.FILES.getlist("file"))
        choices = parse_choices(body, body.get("map", ()))
        job = upload_file(self.scope, upload=upload, choices=choices, dry_run=body["dry_run"])
        give_up = time.monotonic() + body["wait"]
        while job.is_busy and time.monotonic() < give_up:
            time.sleep(POLL_SECONDS)
            job = find_job(self.scope, job.pk)
        if job.status == Status.FAILED:
            refused = schemas.ImportRefused(error=schemas.ImportFault.of(job))
            return Response(refused.model_dump(exclude_unset=True), status=400)
        status = 202 if job.is_busy else 200 if body["dry_run"] else 201
        return Response(_details(job), status=status)


class ImportDetail(KeyView):
    @route("Get an import", schemas.ImportDetails)
    def get(self, request: Request, import_id: UUID) -> Response:
        return Response(_details(find_job(self.scope, import_id)))

    @route("Discard an import", None, admin=True)
    def delete(self, request: Request, import_id: UUID) -> Response:
        discard_import(self.scope, job_id=import_id)
        return Response(status=204)


class ImportUndo(KeyView):
    @route("Undo an import", schemas.ImportDetails, admin=True)
    def post(self, request: Request, import_id: UUID) -> Response:
        return Response(_details(undo_import(self.scope, job_id=import_id)))


def _details(job: ImportJob) -> Json:
    return schemas.ImportDetails.dump(
        job, error=schemas.ImportFault.of(job) if job.problem else None
    )
