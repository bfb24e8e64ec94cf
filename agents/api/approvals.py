"""Routes by which staff see customers' writes, and decide on them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents import models
from agents.runs import summary
from agents.runs.approvals import approvals_of, decide_approval, find_approval, waiting_approvals
from agents.runs.feed import max_run_seconds, wait_for_run
from agents.runs.summary import Message, PendingChange, latest_messages
from memory.api.fields import Flag, ForPerson, OneOf, Text
from tenants.api.authentication import read_scope
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery
from tenants.errors import Forbidden
from tenants.models import Person
from tenants.people import membership_of
from tenants.schemas import Json, Page, Reply
from tenants.scope import Scope, scoped

ApprovalStatus = models.Approval.Status


class Approval(Reply):
    id: UUID
    status: Literal["waiting", "approved", "declined", "expired"]
    user_id: str
    conversation_id: UUID
    run_id: UUID
    summary: str
    tool_name: str
    arguments: Json
    changes: list[PendingChange]
    note: str
    decided_by: str | None = Field(description="A user_id. Null for a key that no member made.")
    created_at: datetime
    expires_at: datetime
    decided_at: datetime | None
    messages: list[Message] = Field(description="The latest of its conversation.")

    @classmethod
    def of_many(cls, rows: Sequence[models.Approval], **fields: object) -> list[Self]:
        deciders = Person.objects.filter(pk__in=[row.decider_id for row in rows])
        names: dict[UUID | None, str] = dict(deciders.values_list("pk", "external_id"))
        said = latest_messages([row.run.conversation_id for row in rows])
        return [
            cls.from_object(
                row,
                **{x: row.request[x] for x in ("summary", "tool_name", "arguments", "changes")},
                user_id=row.run.conversation.person.external_id,
                conversation_id=row.run.conversation_id,
                decided_by=names.get(row.decider_id),
                messages=said[row.run.conversation_id],
                status=str(row.status),
                **fields,
            )
            for row in rows
        ]


class DecidedApproval(Approval):
    outcome: summary.Run | None = Field(description="Null until the decision's run has begun.")


class ApprovalsQuery(PageQuery):
    status = OneOf(ApprovalStatus.values, default=ApprovalStatus.WAITING.value)
    limit = serializers.IntegerField(min_value=1, max_value=100, default=50)


class DecisionBody(ForPerson):
    approved = Flag()
    note = Text(default="", allow_blank=True)


class Approvals(KeyView):
    @route("List approvals", Page[Approval], query=ApprovalsQuery)
    def get(self, request: Request) -> Response:
        """By default, the customers' writes that wait for staff, oldest first."""
        if (status := self.query()["status"]) == ApprovalStatus.WAITING:
            rows, order = waiting_approvals(self.scope), "created_at"
        else:
            rows, order = approvals_of(self.scope).filter(status=status), "-created_at"
        return self.page_at_once(rows, order=order, show_all=Approval.of_many)


class ApprovalDetail(KeyView):
    @route("Get an approval", DecidedApproval)
    def get(self, request: Request, approval_id: UUID) -> Response:
        return self._reply(approval_id, timeout=0)

    @route("Decide on an approval", DecidedApproval, body=DecisionBody, example={"approved": True})
    def post(self, request: Request, approval_id: UUID) -> Response:
        """The outcome joins the customer's conversation. `user_id` says who decides."""
        body = self.body()
        user_id = body.pop("user_id", None)
        decider = read_scope(self.scope, user_id)
        find_approval(decider, approval_id)
        with scoped(decider):
            if user_id and not (decider.person and membership_of(decider.person)):
                raise Forbidden("Only a member decides. Name one as `member:ID`, or omit user_id.")
        decide_approval(decider, approval_id=approval_id, **body)
        return self._reply(approval_id, timeout=max_run_seconds())

    def _reply(self, approval_id: UUID, *, timeout: float) -> Response:
        with scoped(tenant := Scope(self.scope.tenant_id)):
            run = models.Run.objects.filter(pk=approval_id, is_decision=True).first()
        if run and timeout:
            run = wait_for_run(tenant, run, timeout=timeout)
        with scoped(tenant):
            approval, outcome = find_approval(self.scope, approval_id), run and summary.Run.of(run)
            return Response(DecidedApproval.of_many([approval], outcome=outcome)[0])
