"""Consolidation's routes, for admin keys."""

from time import monotonic, sleep
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.consolidating import request_consolidation
from agents.consolidating.shapes import change_json, report_json, undone_json
from memory.consolidation.reports import find_report, reports_of, shown
from memory.consolidation.undoing import undo_report
from memory.models import Change
from memory.models.reports import UNDER_WAY
from tenants.api.views import KeyView, PageQuery, StrictSerializer

WAIT_SECONDS, POLL_SECONDS = 50, 0.2


class ConsolidateBody(StrictSerializer):
    quick = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)
    wait = serializers.BooleanField(default=True)


class ChangesQuery(PageQuery):
    phase = serializers.CharField(required=False)


class AdminView(KeyView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.require_admin()


class Consolidate(AdminView):
    def post(self, request: Request) -> Response:
        body = self.body(ConsolidateBody)
        give_up = monotonic() + WAIT_SECONDS * body.pop("wait")
        report_id = request_consolidation(self.scope, **body).pk
        while (report := find_report(self.scope, report_id)).status in UNDER_WAY:
            if monotonic() >= give_up:
                return Response(report_json(report), 202)
            sleep(POLL_SECONDS)
        return Response(report_json(report))


class Reports(AdminView):
    def get(self, request: Request) -> Response:
        limit = self.query(PageQuery)["limit"]
        return self.page(reports_of(self.scope), order="-number", limit=limit, show=report_json)


class ReportDetail(AdminView):
    def get(self, request: Request, report_id: UUID) -> Response:
        self.query(StrictSerializer)
        return Response(report_json(find_report(self.scope, report_id)))


class Changes(AdminView):
    def get(self, request: Request, report_id: UUID) -> Response:
        query = self.query(ChangesQuery)
        entries = Change.objects.filter(report=find_report(self.scope, report_id))
        if "phase" in query:
            entries = entries.filter(phase=query["phase"])
        response = self.page(entries, order="id", limit=query["limit"], show=lambda entry: entry)
        changes = shown(self.scope, response.data["results"])
        response.data["results"] = [change_json(change) for change in changes]
        return response


class Undo(AdminView):
    def post(self, request: Request, report_id: UUID) -> Response:
        self.body(StrictSerializer)
        return Response(undone_json(undo_report(self.scope, report_id=report_id)))
