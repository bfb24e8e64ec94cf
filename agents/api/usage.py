"""Routes for a tenant's budget, and for what it has used."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import Count, OuterRef
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.user_ids import PersonPageQuery, PersonQuery, PersonView
from agents.gateway import usage
from agents.models import Conversation, ModelCall, Run
from agents.runs.conversations import conversations_of, find_conversation
from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer
from tenants.budgets import set_budget
from tenants.errors import NotFound
from tenants.schemas import Page
from tenants.scope import scoped


class RunSpend(usage.Spend):
    run_id: UUID


class UsageSummary(usage.PeriodSpend):
    runs: int
    conversations: int


class ConversationSpend(usage.Spend):
    id: UUID
    user_id: str
    updated_at: datetime
    runs: int

    @classmethod
    def of_many(cls, conversations: list[Conversation]) -> list[Self]:
        """Call it inside a scope. The number of queries does not grow with the list."""
        runs = Run.objects.filter(conversation__in=conversations)
        counts = dict(runs.values_list("conversation").annotate(Count("pk")))
        calls = ModelCall.objects.filter(run_id__in=runs.values("pk")).annotate(
            conversation=Run.objects.filter(pk=OuterRef("run_id")).values("conversation")
        )
        spent = {row.pop("conversation"): row for row in usage.totals_by(calls, "conversation")}
        return [
            cls.from_object(
                conversation,
                user_id=conversation.person.external_id,
                runs=counts.get(conversation.pk, 0),
                **(spent.get(conversation.pk) or usage.totals(calls.none())),
            )
            for conversation in conversations
        ]


class ConversationMetrics(ConversationSpend):
    by_run: list[RunSpend]
    by_model: list[usage.ModelSpend]
    by_purpose: list[usage.PurposeSpend]

    @classmethod
    def of(cls, conversation: Conversation) -> Self:
        runs = conversation.runs.values("pk")
        calls = ModelCall.objects.filter(tenant=conversation.tenant_id, run_id__in=runs)
        return cls.from_object(
            ConversationSpend.of_many([conversation])[0],
            by_run=usage.totals_by(calls, "run_id"),
            by_model=usage.totals_by(calls, "model"),
            by_purpose=usage.totals_by(calls, "purpose"),
        )


class BudgetBody(StrictSerializer):
    daily_usd = serializers.DecimalField(None, None, required=False, allow_null=True)
    monthly_usd = serializers.DecimalField(None, None, required=False, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # An unset variable in a script must not lift a limit.
        if any(limit is None and self.initial_data[n] is not None for n, limit in attrs.items()):
            raise serializers.ValidationError("A limit is a number of dollars, or null.")
        return attrs


class DaysQuery(StrictSerializer):
    start = serializers.DateField(required=False)
    end = serializers.DateField(required=False)


class OwnTenantView(KeyView):
    def require_own(self, slug: str) -> None:
        if slug != self.scope.tenant.slug:
            raise NotFound("There is no such tenant.")


class Limits(OwnTenantView):
    @route("Set the budget", usage.Budget, body=BudgetBody, example={"daily_usd": "5"}, admin=True)
    def post(self, request: Request, slug: str) -> Response:
        self.require_own(slug)
        set_budget(self.scope, **self.body())
        return Response(usage.Budget.of_tenant(self.scope))


class Usage(OwnTenantView):
    @route("Get usage", usage.Usage, query=DaysQuery, admin=True)
    def get(self, request: Request, slug: str) -> Response:
        self.require_own(slug)
        return Response(usage.Usage.of(self.scope, **self.query()))


class Summary(KeyView):
    @route("Get a summary of usage", UsageSummary, query=DaysQuery, admin=True)
    def get(self, request: Request) -> Response:
        used = usage.Usage.of(self.scope, **self.query())
        runs = Run.objects.filter(tenant=self.scope.tenant_id)
        with timezone.override(self.scope.tenant.zone), scoped(self.scope):
            activity = runs.filter(created_at__date__range=(used.start, used.end)).aggregate(
                runs=Count("pk"), conversations=Count("conversation", distinct=True)
            )
        return Response(UsageSummary.from_object(used, **activity))


class Conversations(PersonView):
    @route("List usage by conversation", Page[ConversationSpend], query=PersonPageQuery)
    def get(self, request: Request) -> Response:
        rows = conversations_of(self.person_scope).select_related("person")
        return self.page_at_once(rows, order="-updated_at", show_all=ConversationSpend.of_many)


class ConversationDetail(PersonView):
    @route("Get a conversation's usage", ConversationMetrics, query=PersonQuery)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        scope = self.person_scope
        with scoped(scope):
            conversation = find_conversation(scope, conversation_id)
            return Response(ConversationMetrics.of(conversation))
