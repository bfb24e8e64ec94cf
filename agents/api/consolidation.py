"""Consolidation's routes, for admin keys."""

from time import monotonic, sleep
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.schemas import consolidation as schemas
from agents.worker.consolidation import prune_memory
from memory.api.fields import Flag, Number
from memory.consolidation.reports import find_report, queue_report, reports_of, shown
from memory.consolidation.undo import undo_report
from memory.models import Change
from memory.models.reports import ACTIVE_STATUSES
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.schemas import Page

WAIT_SECONDS, POLL_SECONDS = 50, 0.2


class ConsolidateBody(StrictSerializer):
    quick = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)
    wait = serializers.BooleanField(default=True)


class PruneBody(StrictSerializer):
    dry_run = Flag(default=False)
    importance = Number(
        required=False, min_value=0, max_value=10, help_text="Only what is under this. Usually 4."
    )
    idle_days = Number(
        required=False,
        min_value=0,
        max_value=3650,
        help_text="Only what has lain idle so long. Usually 7.",
    )


class ChangesQuery(PageQuery):
    phase = serializers.CharField(required=False)


class Consolidate(KeyView):
    @route(
        "Consolidate memory",
        {200: schemas.Report, 202: schemas.Report},
        body=ConsolidateBody,
        admin=True,
    )
    def post(self, request: Request) -> Response:
        body = self.body()
        deadline = monotonic() + WAIT_SECONDS * body.pop("wait")
        report_id = queue_report(self.scope, **body).pk
        while (report := find_report(self.scope, report_id)).status in ACTIVE_STATUSES:
            if monotonic() >= deadline:
                return Response(schemas.Report.of(report), 202)
            sleep(POLL_SECONDS)
        return Response(schemas.Report.of(report))


class Prune(KeyView):
    @route("Prune memory", schemas.Report, body=PruneBody, admin=True, example={"dry_run": True})
    def post(self, request: Request) -> Response:
        """It archives minor, idle facts that nobody stated. Its report can be undone."""
        return Response(schemas.Report.of(prune_memory(self.scope, **self.body())))


class Reports(KeyView):
    @route("List reports", Page[schemas.Report], query=PageQuery, admin=True)
    def get(self, request: Request) -> Response:
        return self.page(reports_of(self.scope), order="-number", show=schemas.Report.of)


class ReportDetail(KeyView):
    @route("Get a report", schemas.Report, admin=True)
    def get(self, request: Request, report_id: UUID) -> Response:
        return Response(schemas.Report.of(find_report(self.scope, report_id)))


class Changes(KeyView):
    @route("List a report's changes", Page[schemas.Change], query=ChangesQuery, admin=True)
    def get(self, request: Request, report_id: UUID) -> Response:
        query = self.query()
        entries = Change.objects.filter(report=find_report(self.scope, report_id))
        if "phase" in query:
            entries = entries.filter(phase=query["phase"])
        return self.page_at_once(
            entries,
            order="id",
            show_all=lambda page: [schemas.Change.of(change) for change in shown(self.scope, page)],
        )


class Undo(KeyView):
    @route("Undo a report", schemas.UndoneReport, admin=True)
    def post(self, request: Request, report_id: UUID) -> Response:
        return Response(schemas.UndoneReport.of_undo(undo_report(self.scope, report_id=report_id)))
