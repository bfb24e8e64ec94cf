"""Routes for playbooks and their performances."""

from uuid import UUID

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.schemas import playbooks
from agents.api.user_ids import PersonPageQuery, PersonView
from agents.playbooks import library
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.progress import Progress, with_display_status
from agents.playbooks.recordings import active_run, find_performance, performances_of, recording_of
from agents.runs.feed import wait_for_run
from agents.scores.legality import INSTRUMENTS
from agents.scores.patterns import MAX_BEATS, MAX_KEYS
from memory.api.fields import Flag
from memory.models import ReviewStatus
from tenants.api.authentication import with_person, write_scope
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
        child=serializers.CharField(), required=False, max_length=MAX_KEYS
    )
    beats = serializers.ListField(child=BeatBody(), min_length=1, max_length=MAX_BEATS)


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


class Playbooks(KeyView):
    @route("List playbooks", Page[playbooks.Playbook], query=PlaybookQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        rows = library.playbook_versions(self.scope).exclude(status=ReviewStatus.RETIRED)
        if "status" in query:
            rows = library.playbook_versions(self.scope).filter(status=query["status"])
        if not self.scope.is_admin:
            rows = rows.filter(status=ReviewStatus.APPROVED)
        return self.page(rows, order="created_at", show=playbooks.Playbook.of)

    @route(
        "Draft a playbook", {201: playbooks.Playbook}, body=PatternBody, example=EXAMPLE, admin=True
    )
    def post(self, request: Request) -> Response:
        draft = library.save_playbook(self.scope, definition=self.body())
        return Response(playbooks.Playbook.of(draft), 201)


class Versions(KeyView):
    @route("List a playbook's versions", Page[playbooks.Playbook], query=PageQuery, admin=True)
    def get(self, request: Request, playbook_name: str) -> Response:
        slug = library.find_version(self.scope, playbook_name).slug
        rows = library.playbook_versions(self.scope).filter(slug=slug)
        return self.page(rows, order="-version", show=playbooks.Playbook.of)


class Approve(KeyView):
    @route("Approve a playbook", playbooks.Playbook, body=ApprovalBody, admin=True)
    def post(self, request: Request, playbook_name: str) -> Response:
        found = library.find_version(self.scope, playbook_name, self.body().get("version"))
        approved = library.approve_playbook(self.scope, playbook_id=found.pk)
        return Response(playbooks.Playbook.of(approved))


class Reject(KeyView):
    @route("Reject a playbook", playbooks.Playbook, body=RejectionBody, admin=True)
    def post(self, request: Request, playbook_name: str) -> Response:
        body = self.body()
        found = library.find_version(self.scope, playbook_name, body.pop("version", None))
        rejected = library.reject_playbook(self.scope, playbook_id=found.pk, **body)
        return Response(playbooks.Playbook.of(rejected))


class Perform(KeyView):
    @route("Start a playbook", {201: playbooks.Performance}, body=PerformanceBody, example={})
    def post(self, request: Request, playbook_name: str) -> Response:
        body, playbook = self.body(), library.find_playbook(self.scope, playbook_name)
        scope = with_person(write_scope(self.scope, body.pop("user_id", None)))
        performance = start_performance(scope, playbook=playbook, **body)
        # Its first pause needs no model, and the caller needs that pause's token.
        if (run := active_run(performance)) and run.beat is None:
            wait_for_run(scope, run, timeout=4 * settings.SYMFONIC_LEASE_SECONDS)
        return Response(playbooks.Performance.of(Progress.find(scope, performance.pk)), 201)


class Performances(PersonView):
    @route("List performances", Page[playbooks.PerformanceSummary], query=PersonPageQuery)
    def get(self, request: Request) -> Response:
        rows = with_display_status(performances_of(self.person_scope))
        return self.page(
            rows,
            order="-created_at",
            show=lambda row: playbooks.PerformanceSummary.of_row(row, row.display_status, row.name),
        )


class PerformanceDetail(KeyView):
    @route("Get a performance", playbooks.Performance)
    def get(self, request: Request, performance_id: UUID) -> Response:
        return Response(playbooks.Performance.of(Progress.find(self.scope, performance_id)))


class Cancel(KeyView):
    @route("Stop a performance", playbooks.Performance)
    def post(self, request: Request, performance_id: UUID) -> Response:
        cancel_performance(self.scope, performance_id=performance_id)
        return Response(playbooks.Performance.of(Progress.find(self.scope, performance_id)))


class Recording(KeyView):
    @route("Get a performance's recording", playbooks.Recording)
    def get(self, request: Request, performance_id: UUID) -> Response:
        performance = find_performance(self.scope, performance_id)
        return Response(playbooks.Recording(**recording_of(performance)))
