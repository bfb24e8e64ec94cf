"""Routes for a tenant's budget, and for what it has used."""

from datetime import date
from typing import Any
from uuid import UUID

from django.db.models import Count, OuterRef, QuerySet
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.chats import ChatsQuery, PersonQuery
from agents.api.schemas import usage
from agents.gateway.usage import budget_json, totals, totals_by, usage_of
from agents.models import Conversation, ModelCall, Run
from agents.runs.conversations import conversations_of, find_conversation
from tenants.api.authentication import looking_at
from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer
from tenants.budgets import set_budget
from tenants.errors import NotFound
from tenants.schemas import Page
from tenants.scope import scoped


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
        return Response({"tenant": slug, **budget_json(self.scope)})


class Usage(OwnTenantView):
    @route("Get usage", usage.Usage, query=DaysQuery, admin=True)
    def get(self, request: Request, slug: str) -> Response:
        self.require_own(slug)
        return Response(usage_of(self.scope, **self.query()))


class Summary(KeyView):
    @route("Get a summary of usage", usage.UsageSummary, query=DaysQuery, admin=True)
    def get(self, request: Request) -> Response:
        usage = usage_of(self.scope, **self.query())
        return Response(
            {name: value for name, value in usage.items() if not name.startswith("by_")}
            | self._activity(usage["start"], usage["end"])
        )

    def _activity(self, start: date, end: date) -> dict[str, int]:
        runs = Run.objects.filter(tenant=self.scope.tenant_id)
        with timezone.override(self.scope.tenant.zone), scoped(self.scope):
            return runs.filter(created_at__date__range=(start, end)).aggregate(
                runs=Count("pk"), conversations=Count("conversation", distinct=True)
            )


class Conversations(KeyView):
    @route("List usage by conversation", Page[usage.ConversationSpend], query=ChatsQuery)
    def get(self, request: Request) -> Response:
        query = self.query()
        rows = conversations_of(looking_at(self.scope, query.get("user_id")))
        rows = rows.select_related("person")
        return self.page_at_once(rows, order="-updated_at", limit=query["limit"], show_all=_costed)


class ConversationDetail(KeyView):
    @route("Get a conversation's usage", usage.ConversationMetrics, query=PersonQuery)
    def get(self, request: Request, conversation_id: UUID) -> Response:
        scope = looking_at(self.scope, self.query().get("user_id"))
        with scoped(scope):
            conversation = find_conversation(scope, conversation_id)
            calls = _calls_of(conversation)
            parts = {
                "by_run": totals_by(calls, "run_id"),
                "by_model": totals_by(calls, "model"),
                "by_purpose": totals_by(calls, "purpose"),
            }
            return Response(_costed([conversation])[0] | parts)


def _calls_of(conversation: Conversation) -> QuerySet[ModelCall]:
    runs = conversation.runs.values("pk")
    return ModelCall.objects.filter(tenant=conversation.tenant_id, run_id__in=runs)


def _costed(conversations: list[Conversation]) -> list[dict[str, Any]]:
    runs = Run.objects.filter(conversation__in=conversations)
    counts = dict(runs.values_list("conversation").annotate(Count("pk")))
    calls = ModelCall.objects.filter(run_id__in=runs.values("pk")).annotate(
        conversation=Run.objects.filter(pk=OuterRef("run_id")).values("conversation")
    )
    spent = {row.pop("conversation"): row for row in totals_by(calls, "conversation")}
    return [
        {
            "id": conversation.pk,
            "user_id": conversation.person.external_id,
            "updated_at": conversation.updated_at,
            "runs": counts.get(conversation.pk, 0),
            **(spent.get(conversation.pk) or totals(calls.none())),
        }
        for conversation in conversations
    ]
