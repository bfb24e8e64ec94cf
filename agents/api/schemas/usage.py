"""Replies of the metrics routes. Those that the Usage page shares are in `agents.gateway.usage`."""

from datetime import datetime
from typing import Self
from uuid import UUID

from django.db.models import Count, OuterRef

from agents.gateway.usage import ModelSpend, PeriodSpend, PurposeSpend, Spend, totals, totals_by
from agents.models import Conversation, ModelCall, Run


class RunSpend(Spend):
    run_id: UUID


class UsageSummary(PeriodSpend):
    runs: int
    conversations: int


class ConversationSpend(Spend):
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
        spent = {row.pop("conversation"): row for row in totals_by(calls, "conversation")}
        return [
            cls.from_object(
                conversation,
                user_id=conversation.person.external_id,
                runs=counts.get(conversation.pk, 0),
                **(spent.get(conversation.pk) or totals(calls.none())),
            )
            for conversation in conversations
        ]


class ConversationMetrics(ConversationSpend):
    by_run: list[RunSpend]
    by_model: list[ModelSpend]
    by_purpose: list[PurposeSpend]

    @classmethod
    def of(cls, conversation: Conversation) -> Self:
        runs = conversation.runs.values("pk")
        calls = ModelCall.objects.filter(tenant=conversation.tenant_id, run_id__in=runs)
        return cls.from_object(
            ConversationSpend.of_many([conversation])[0],
            by_run=totals_by(calls, "run_id"),
            by_model=totals_by(calls, "model"),
            by_purpose=totals_by(calls, "purpose"),
        )
