"""Routes for playbooks and their performances."""

from typing import Any
from uuid import UUID

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.schemas import playbooks
from agents.models import Playbook
from agents.playbooks import library
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.progress import Shown, summary_json, with_standing
from agents.playbooks.recordings import active_run, find_performance, performances_of, recording_of
from agents.runs.feed import wait_for_run
from agents.scores.legality import INSTRUMENTS
from agents.scores.patterns import MOST_BEATS, MOST_KEYS
from memory.api.fields import Flag
from memory.models import ReviewStatus
from tenants.api.authentication import acting_as, looking_at, with_person
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.schemas import Page

EXAMPLE = {
    "name": "morning check",
    "beats": [
        {"step": "Stock", "level": 2, "instrument": "analyze", "directive": "What is running low?"}
    ],
}


class BeatBody(StrictSerializer):
    step = serializers.CharField()
    level = serializers.IntegerField(min_value=1, max_value=8)
    instrument = serializers.ChoiceField(INSTRUMENTS)
    directive = serializers.CharField()


class PatternBody(StrictSerializer):
    name = serializers.CharField()
    domain = serializers.CharField(required=False)
    description = serializers.CharField(required=False, allow_blank=True)
    required_context = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=MOST_KEYS
    )
    beats = serializers.ListField(child=BeatBody(), min_length=1, max_length=MOST_BEATS)


class ApprovalBody(StrictSerializer):
    version = serializers.IntegerField(min_value=1, required=False)


class RejectionBody(ApprovalBody):
    reason = serializers.CharField(required=False, allow_blank=True)


class PerformanceBody(StrictSerializer):
    problem = serializers.CharField(required=False, allow_blank=True)
    context = serializers.DictField(child=serializers.CharField(), required=False)  # type: ignore[assignment]
    go = Flag(required=False)
    user_id = serializers.CharField(required=False, allow_null=True)


class PlaybookQuery(PageQuery):
    status = serializers.ChoiceField(ReviewStatus.values, required=False)


class PerformanceQuery(PageQuery):
    user_id = serializers.CharField(required=False)


class Playbooks(KeyView):
    @route("List playbooks", Page[playbooks.Playbook], query=PlaybookQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        rows = library.versions_of(self.scope).exclude(status=ReviewStatus.RETIRED)
        if "status" in query:
            rows = library.versions_of(self.scope).filter(status=query["status"])
        if not self.scope.is_admin:
            rows = rows.filter(status=ReviewStatus.APPROVED)
        return self.page(rows, order="created_at", limit=query["limit"], show=_json)

    @route(
        "Draft a playbook", {201: playbooks.Playbook}, body=PatternBody, example=EXAMPLE, admin=True
    )
    def post(self, request: Request) -> Response:
        return Response(_json(library.save_playbook(self.scope, definition=self.body())), 201)


class Versions(KeyView):
    @route("List a playbook's versions", Page[playbooks.Playbook], query=PageQuery, admin=True)
    def get(self, request: Request, playbook_name: str) -> Response:
        slug = library.find_version(self.scope, playbook_name).slug
        rows = library.versions_of(self.scope).filter(slug=slug)
        return self.page(rows, order="-version", limit=self.query()["limit"], show=_json)


class Approve(KeyView):
    @route("Approve a playbook", playbooks.Playbook, body=ApprovalBody, admin=True)
    def post(self, request: Request, playbook_name: str) -> Response:
        found = library.find_version(self.scope, playbook_name, self.body().get("version"))
        return Response(_json(library.approve_playbook(self.scope, playbook_id=found.pk)))


class Reject(KeyView):
    @route("Reject a playbook", playbooks.Playbook, body=RejectionBody, admin=True)
    def post(self, request: Request, playbook_name: str) -> Response:
        body = self.body()
        found = library.find_version(self.scope, playbook_name, body.pop("version", None))
        return Response(_json(library.reject_playbook(self.scope, playbook_id=found.pk, **body)))


class Perform(KeyView):
    @route("Start a playbook", {201: playbooks.Performance}, body=PerformanceBody, example={})
    def post(self, request: Request, playbook_name: str) -> Response:
        body, playbook = self.body(), library.find_playbook(self.scope, playbook_name)
        scope = with_person(acting_as(self.scope, body.pop("user_id", None)))
        performance = start_performance(scope, playbook=playbook, **body)
        # Its first pause needs no model, and the caller needs that pause's token.
        if (run := active_run(performance)) and run.beat is None:
            wait_for_run(scope, run, timeout=4 * settings.SYMFONIC_LEASE_SECONDS)
        return Response(Shown.find(scope, performance.pk).as_json(), 201)


class Performances(KeyView):
    @route("List performances", Page[playbooks.PerformanceSummary], query=PerformanceQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        rows = with_standing(performances_of(looking_at(self.scope, query.get("user_id"))))
        return self.page(
            rows,
            order="-created_at",
            limit=query["limit"],
            show=lambda row: summary_json(row, row.standing),
        )


class PerformanceDetail(KeyView):
    @route("Get a performance", playbooks.Performance)
    def get(self, request: Request, performance_id: UUID) -> Response:
        return Response(Shown.find(self.scope, performance_id).as_json())


class Cancel(KeyView):
    @route("Stop a performance", playbooks.Performance)
    def post(self, request: Request, performance_id: UUID) -> Response:
        cancel_performance(self.scope, performance_id=performance_id)
        return Response(Shown.find(self.scope, performance_id).as_json())


class Recording(KeyView):
    @route("Get a performance's recording", playbooks.Recording)
    def get(self, request: Request, performance_id: UUID) -> Response:
        return Response(recording_of(find_performance(self.scope, performance_id)))


def _json(playbook: Playbook) -> dict[str, Any]:
    fields = ("id", "slug", "version", "status", "created_at")
    unusual = any(beat.legality == "unusual" for beat in playbook.pattern.beats)
    return {
        **{name: getattr(playbook, name) for name in fields},
        **playbook.pattern.to_json(),
        "legality": "unusual" if unusual else "legal",
        "reason": playbook.reason or None,
    }
