"""Routes that start, resume, read and stop runs."""

from typing import Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.attachments import BODY_LIMIT
from agents.api.budget import BudgetSpent, over_budget_response, wait_until_funded
from agents.api.sse import EVENTS, event_stream, resume_cursor
from agents.models import Rating, Run
from agents.runs import summary
from agents.runs.control import cancel_run, resume_run, retry_run, start_run
from agents.runs.conversations import find_conversation, find_run
from agents.runs.feed import RunReader, max_run_seconds, wait_for_run
from agents.runs.ratings import rate_run
from memory.api.fields import Flag
from memory.files.uploads import uploads_of
from tenants.api.authentication import with_person, write_scope
from tenants.api.parsers import ShallowJSONParser
from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer
from tenants.errors import Invalid
from tenants.people import acting_as
from tenants.schemas import Reply
from tenants.scope import scoped


class TurnBody(StrictSerializer):
    message = serializers.CharField()
    user_id = serializers.CharField(required=False, allow_null=True)
    conversation_id = serializers.UUIDField(required=False, allow_null=True)


class TurnForm(TurnBody):
    """The same as multipart/form-data, which can bring files."""

    message = serializers.CharField(default="", allow_blank=True)
    attachments = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), required=False
    )


class ResumeBody(StrictSerializer):
    approved = Flag(required=False)
    answer = serializers.CharField(required=False)


class FeedbackBody(StrictSerializer):
    rating = serializers.ChoiceField(Rating.Value.values)
    comment = serializers.CharField(default="", allow_blank=True, allow_null=True)


class Feedback(Reply):
    run_id: UUID
    rating: Literal["up", "down"]
    comment: str


TURN = {
    "body": TurnBody,
    "form": TurnForm,
    "customers": True,
    "example": {"message": "What sold best last week?"},
}
IDEMPOTENCY = {"Idempotency-Key": "A resend with the same key gives the first run."}
CURSOR = {"Last-Event-ID": "The `id` of the last frame that was read."}
RUN_REPLIES = {200: summary.Run, 402: BudgetSpent}
STREAM_REPLIES = {200: EVENTS, 402: BudgetSpent}


class TurnView(KeyView):
    def run_response(self, run: Run) -> Response:
        run = wait_for_run(self.scope, run, timeout=max_run_seconds())
        return over_budget_response(run) or Response(summary.Run.of(run))


class StartView(TurnView):
    parser_classes = [ShallowJSONParser, MultiPartParser]
    max_upload = BODY_LIMIT

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if self.is_form:
            self.max_body = self.max_upload
        super().initial(request, *args, **kwargs)

    def start(self) -> Run:
        body = self._form() if self.is_form else self.body()
        scope = write_scope(self.scope, body.get("user_id"))
        if (conversation_id := body.get("conversation_id")) and not scope.person_id:
            with scoped(scope):
                scope = acting_as(scope, find_conversation(scope, conversation_id).person)
        return start_run(
            with_person(scope),
            message=body["message"],
            uploads=uploads_of(body.get("attachments", ())),
            conversation_id=conversation_id,
            idempotency_key=self.request.headers.get("Idempotency-Key", ""),
        )

    def _form(self) -> dict[str, Any]:
        body = self.body()
        # DRF reads an empty field of a form as absent, which would make it the key's own chat.
        if "user_id" in self.request.data and not body.get("user_id"):
            raise Invalid("user_id: This field may not be blank.")
        return body


class Chat(StartView):
    @route("Send a message", RUN_REPLIES, headers=IDEMPOTENCY, **TURN)
    def post(self, request: Request) -> Response:
        return self.run_response(self.start())


class Stream(StartView):
    typed = False

    @route("Stream the text of a turn", STREAM_REPLIES, headers=IDEMPOTENCY | CURSOR, **TURN)
    def post(self, request: Request) -> Response | StreamingHttpResponse:
        cursor = resume_cursor(request)  # First, so that a refused request starts nothing.
        run = self.start()
        return over_budget_response(wait_until_funded(self.scope, run)) or event_stream(
            RunReader(self.scope, run, cursor), typed=self.typed
        )


class TypedStream(Stream):
    typed = True

    @route("Stream the events of a turn", STREAM_REPLIES, headers=IDEMPOTENCY | CURSOR, **TURN)
    def post(self, request: Request) -> Response | StreamingHttpResponse:
        return super().post(request)


class Resume(TurnView):
    @route(
        "Answer a pause", RUN_REPLIES, body=ResumeBody, customers=True, example={"approved": True}
    )
    def post(self, request: Request, token: str) -> Response:
        return self.run_response(resume_run(self.scope, token=token, **self.body()))


class Retry(TurnView):
    @route("Retry a run", RUN_REPLIES, customers=True)
    def post(self, request: Request, run_id: UUID) -> Response:
        """Sends a failed or stopped run's message again, as a new run."""
        return self.run_response(retry_run(self.scope, run_id=run_id))


class RunDetail(TurnView):
    @route("Get a run", summary.Run, customers=True)
    def get(self, request: Request, run_id: UUID) -> Response:
        return Response(summary.Run.of(find_run(self.scope, run_id)))


class RunEvents(TurnView):
    @route("Follow a run", EVENTS, customers=True, headers=CURSOR)
    def get(self, request: Request, run_id: UUID) -> StreamingHttpResponse:
        reader = RunReader(self.scope, find_run(self.scope, run_id), resume_cursor(request))
        return event_stream(reader, typed=True)


class Cancel(TurnView):
    @route("Cancel a run", summary.Run, customers=True)
    def post(self, request: Request, run_id: UUID) -> Response:
        return Response(summary.Run.of(cancel_run(self.scope, run_id=run_id)))


class Rate(TurnView):
    @route("Rate an answer", Feedback, body=FeedbackBody, customers=True, example={"rating": "up"})
    def post(self, request: Request, run_id: UUID) -> Response:
        """It replaces the run's earlier rating."""
        body = self.body()
        rating, comment = body["rating"], body["comment"] or ""
        saved = rate_run(self.scope, run_id=run_id, rating=rating, comment=comment)
        return Response(Feedback(run_id=run_id, rating=rating, comment=saved.comment))
