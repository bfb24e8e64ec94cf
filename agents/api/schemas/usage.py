"""What the routes for budgets and usage give."""

from datetime import date, datetime
from uuid import UUID

from pydantic import Field

from agents.api.schemas.runs import Tokens
from tenants.schemas import DecimalText, Reply


class Spend(Tokens):
    cost_usd: DecimalText
    unpriced_calls: int = Field(description="Calls that `cost_usd` leaves out.")


class DaySpend(Spend):
    day: date


class ModelSpend(Spend):
    model: str


class PurposeSpend(Spend):
    purpose: str


class RunSpend(Spend):
    run_id: UUID


class Standing(Reply):
    limit_usd: DecimalText | None
    spent_usd: DecimalText
    reserved_usd: DecimalText
    left_usd: DecimalText | None
    renews_at: datetime
    warning: bool


class Standings(Reply):
    daily: Standing
    monthly: Standing


class Budget(Reply):
    tenant: str
    daily_usd: DecimalText | None
    monthly_usd: DecimalText | None
    warning: str | None
    budget: Standings


class PeriodSpend(Budget, Spend):
    start: date
    end: date


class Usage(PeriodSpend):
    by_day: list[DaySpend]
    by_model: list[ModelSpend]
    by_purpose: list[PurposeSpend]


class UsageSummary(PeriodSpend):
    runs: int
    conversations: int


class ConversationSpend(Spend):
    id: UUID
    user_id: str
    updated_at: datetime
    runs: int


class ConversationMetrics(ConversationSpend):
    by_run: list[RunSpend]
    by_model: list[ModelSpend]
    by_purpose: list[PurposeSpend]
