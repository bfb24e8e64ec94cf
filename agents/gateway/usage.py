"""A tenant's usage and budget, as the API and the Usage page give them.

A reservation is not yet spend.
"""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Self

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from pydantic import Field

from agents.gateway.ledger import Balance, balances_of
from agents.models import ModelCall
from agents.models.calls import TOKENS
from tenants.budgets import budget_of, usd
from tenants.errors import Invalid
from tenants.schemas import DecimalText, Json, Reply
from tenants.scope import Scope, scoped

DEFAULT_DAYS, MAX_DAYS = 30, 366
_SUMS = {
    "model_calls": Count("pk"),
    "unpriced_calls": Count("pk", filter=Q(cost_usd=None)),
    **{f"all_{name}": Sum(name, default=0) for name in TOKENS},
    "all_cost_usd": Sum("cost_usd", default=Decimal(0)),
}


class Tokens(Reply):
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    model_calls: int


class Spend(Tokens):
    cost_usd: DecimalText
    unpriced_calls: int = Field(description="Calls that `cost_usd` leaves out.")


class DaySpend(Spend):
    day: date


class ModelSpend(Spend):
    model: str


class PurposeSpend(Spend):
    purpose: str


class Standing(Reply):
    limit_usd: DecimalText | None
    spent_usd: DecimalText
    reserved_usd: DecimalText
    left_usd: DecimalText | None
    renews_at: datetime
    warning: bool

    @classmethod
    def of(cls, balance: Balance) -> Self:
        limit = balance.period.limit
        return cls(
            limit_usd=None if limit is None else usd(limit),
            spent_usd=usd(balance.spent),
            reserved_usd=usd(balance.reserved),
            left_usd=None if limit is None else usd(balance.left),
            renews_at=balance.period.end,
            warning=balance.warning is not None,
        )


class Standings(Reply):
    daily: Standing
    monthly: Standing


class Budget(Reply):
    tenant: str
    daily_usd: DecimalText | None
    monthly_usd: DecimalText | None
    warning: str | None
    budget: Standings

    @classmethod
    def of_tenant(cls, scope: Scope, **fields: Any) -> Self:
        """The limits, and today's and this month's spend against them."""
        month, day = balances_of(scope, budget_of(scope))
        periods = Standings(daily=Standing.of(day), monthly=Standing.of(month))
        return cls(
            tenant=scope.tenant.slug,
            daily_usd=periods.daily.limit_usd,
            monthly_usd=periods.monthly.limit_usd,
            warning=" ".join(filter(None, [day.warning, month.warning])) or None,
            budget=periods,
            **fields,
        )


class PeriodSpend(Budget, Spend):
    start: date
    end: date


class Usage(PeriodSpend):
    by_day: list[DaySpend]
    by_model: list[ModelSpend]
    by_purpose: list[PurposeSpend]

    @classmethod
    def of(cls, scope: Scope, *, start: date | None = None, end: date | None = None) -> Self:
        """Both days included, in the tenant's zone. By default the 30 days that end today."""
        tenant = scope.tenant
        end = end or tenant.today()
        if not 2000 <= end.year < 9999:
            raise Invalid("The last day must be in the years 2000 to 9998.")
        start = start or end - timedelta(DEFAULT_DAYS - 1)
        if not 0 <= (end - start).days < MAX_DAYS:
            raise Invalid(f"A period runs forwards, for at most {MAX_DAYS} days.")
        calls = ModelCall.objects.filter(
            tenant=tenant.pk,
            reserved_usd=None,
            started_at__gte=datetime.combine(start, time.min, tenant.zone),
            started_at__lt=datetime.combine(end + timedelta(1), time.min, tenant.zone),
        ).annotate(day=TruncDate("started_at", tzinfo=tenant.zone))
        days = [start + timedelta(ahead) for ahead in range((end - start).days + 1)]
        with scoped(scope):
            busy, idle = {row["day"]: row for row in totals_by(calls, "day")}, totals(calls.none())
            return cls.of_tenant(
                scope,
                start=start,
                end=end,
                **totals(calls),
                by_day=[busy.get(day, {"day": day, **idle}) for day in days],
                by_model=totals_by(calls, "model"),
                by_purpose=totals_by(calls, "purpose"),
            )


def totals(calls: QuerySet[Any]) -> Json:
    """The fields of a `Spend`, summed over the calls that have settled."""
    return _spend_fields(calls.filter(reserved_usd=None).aggregate(**_SUMS))


def totals_by(calls: QuerySet[Any], field: str) -> list[Json]:
    """As `totals`, for each value of `field`. The most expensive comes first."""
    rows = calls.filter(reserved_usd=None).values(field).annotate(**_SUMS)
    return [_spend_fields(row) for row in rows.order_by("-all_cost_usd", "-model_calls", field)]


def _spend_fields(row: Json) -> Json:
    named = {name.removeprefix("all_"): value for name, value in row.items()}
    return named | {"cost_usd": usd(named["cost_usd"])}


def cost_text(amount: Decimal | None) -> str | None:
    """Exact, with no trailing zeros."""
    return None if amount is None else f"{amount.normalize():f}"
