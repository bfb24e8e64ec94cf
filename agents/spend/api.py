"""Routes for a tenant's budget, and for what it has used."""

from datetime import date
from typing import Any

from django.db.models import Count
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.chats import ChatsQuery
from agents.conversations import conversations_of
from agents.models import Conversation, ModelCall, Run
from agents.spend.usage import budget_json, totals, usage_of
from tenants.api.authentication import looking_at
from tenants.api.views import KeyView, StrictSerializer
from tenants.budgets import set_budget
from tenants.errors import NotFound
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
    def require_admin_of(self, slug: str) -> None:
        if slug != self.scope.tenant.slug:
            raise NotFound("There is no such tenant.")
        self.require_admin()


class Limits(OwnTenantView):
    def post(self, request: Request, slug: str) -> Response:
        self.require_admin_of(slug)
        set_budget(self.scope, **self.body(BudgetBody))
        return Response({"tenant": slug, **budget_json(self.scope)})


class Usage(OwnTenantView):
    def get(self, request: Request, slug: str) -> Response:
        self.require_admin_of(slug)
        return Response(usage_of(self.scope, **self.query(DaysQuery)))


class Summary(KeyView):
    def get(self, request: Request) -> Response:
        self.require_admin()
        usage = usage_of(self.scope, **self.query(DaysQuery))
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
    def get(self, request: Request) -> Response:
        query = self.query(ChatsQuery)
        rows = conversations_of(looking_at(self.scope, query.get("user_id")))
        return self.page(
            rows.select_related("person"), order="-updated_at", limit=query["limit"], show=_costed
        )


def _costed(conversation: Conversation) -> dict[str, Any]:
    runs = list(conversation.runs.values_list("pk", flat=True))
    return {
        "id": conversation.pk,
        "user_id": conversation.person.external_id,
        "updated_at": conversation.updated_at,
        "runs": len(runs),
        **totals(ModelCall.objects.filter(tenant=conversation.tenant_id, run_id__in=runs)),
    }
