"""What a tenant has used, by day, model and purpose. A reservation is not yet spend."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncDate

from agents.gateway.budget import Standing, standings
from agents.models import ModelCall
from agents.models.calls import TOKENS
from tenants.budgets import budget_of, usd
from tenants.errors import Invalid
from tenants.scope import Scope, scoped

Json = dict[str, Any]
DEFAULT_DAYS, MOST_DAYS = 30, 366
_SUMS = {
    "model_calls": Count("pk"),
    "unpriced_calls": Count("pk", filter=Q(cost_usd=None)),
    **{f"all_{name}": Sum(name, default=0) for name in TOKENS},
    "all_cost_usd": Sum("cost_usd", default=Decimal(0)),
}


def usage_of(scope: Scope, *, start: date | None = None, end: date | None = None) -> Json:
    """Both days included, in the tenant's zone. By default the 30 days that end today."""
    tenant = scope.tenant
    end = end or tenant.today()
    if not 2000 <= end.year < 9999:
        raise Invalid("The last day must be in the years 2000 to 9998.")
    start = start or end - timedelta(DEFAULT_DAYS - 1)
    if not 0 <= (end - start).days < MOST_DAYS:
        raise Invalid(f"A period runs forwards, for at most {MOST_DAYS} days.")
    calls = ModelCall.objects.filter(
        tenant=tenant.pk,
        reserved_usd=None,
        started_at__gte=datetime.combine(start, time.min, tenant.zone),
        started_at__lt=datetime.combine(end + timedelta(1), time.min, tenant.zone),
    ).annotate(day=TruncDate("started_at", tzinfo=tenant.zone))
    days = [start + timedelta(ahead) for ahead in range((end - start).days + 1)]
    with scoped(scope):
        busy, idle = {row["day"]: row for row in totals_by(calls, "day")}, totals(calls.none())
        return {
            "tenant": tenant.slug,
            "start": start,
            "end": end,
            **totals(calls),
            **budget_json(scope),
            "by_day": [busy.get(day, {"day": day, **idle}) for day in days],
            "by_model": totals_by(calls, "model"),
            "by_purpose": totals_by(calls, "purpose"),
        }


def totals(calls: QuerySet[Any]) -> Json:
    return _shown(calls.filter(reserved_usd=None).aggregate(**_SUMS))


def budget_json(scope: Scope) -> Json:
    """The limits, and how today and this month stand against them."""
    month, day = standings(scope, budget_of(scope))
    periods = {"daily": _standing(day), "monthly": _standing(month)}
    return {
        **{f"{name}_usd": period["limit_usd"] for name, period in periods.items()},
        "warning": " ".join(filter(None, [day.warning, month.warning])) or None,
        "budget": periods,
    }


def _standing(standing: Standing) -> Json:
    limit = standing.period.limit
    return {
        "limit_usd": None if limit is None else usd(limit),
        "spent_usd": usd(standing.spent),
        "reserved_usd": usd(standing.reserved),
        "left_usd": None if limit is None else usd(standing.left),
        "renews_at": standing.period.end,
        "warning": standing.warning is not None,
    }


def totals_by(calls: QuerySet[Any], field: str) -> list[Json]:
    """The dearest first."""
    rows = calls.filter(reserved_usd=None).values(field).annotate(**_SUMS)
    return [_shown(row) for row in rows.order_by("-all_cost_usd", "-model_calls", field)]


def _shown(row: Json) -> Json:
    named = {name.removeprefix("all_"): value for name, value in row.items()}
    return named | {"cost_usd": usd(named["cost_usd"])}
