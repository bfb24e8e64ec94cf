"""A tenant's spend against its limits, summed from `ModelCall` rows, which are the only record."""

import logging
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from django.db.models import Q, Sum
from django.utils import timezone

from agents.models import ModelCall
from tenants.budgets import Period, budget_of, periods_at, usd
from tenants.models import Budget
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

WARN_AT = Decimal("0.8")


@dataclass(frozen=True)
class Balance:
    """What is spent and reserved in one day or month."""

    period: Period
    spent: Decimal
    reserved: Decimal

    @property
    def unspent(self) -> Decimal:
        limit = Decimal("Infinity") if self.period.limit is None else self.period.limit
        return max(limit - self.spent, Decimal(0))

    @property
    def left(self) -> Decimal:
        return max(self.unspent - self.reserved, Decimal(0))

    @property
    def warning(self) -> str | None:
        limit = self.period.limit
        if limit is None or self.spent < limit * WARN_AT:
            return None
        share = int(100 * self.spent / limit) if limit else 100
        return f"{share}% of the {self.period.name} budget of ${usd(limit)} is spent."


def balances_of(scope: Scope, budget: Budget | None, at: datetime | None = None) -> list[Balance]:
    """The month's and the day's. A call belongs to the period in which it began."""
    periods = periods_at(at or timezone.now(), scope.tenant, budget)
    sums = {}
    for period in periods:
        within = Q(started_at__gte=period.start, started_at__lt=period.end)
        sums[f"{period.name}_spent"] = Sum("cost_usd", filter=within & Q(reserved_usd=None))
        sums[f"{period.name}_reserved"] = Sum("reserved_usd", filter=within)
    calls = ModelCall.objects.filter(tenant=scope.tenant_id, started_at__gte=periods[0].start)
    with scoped(scope, savepoint=False):
        # One statement, so that a call which settles meanwhile is counted exactly once.
        found = {name: total or Decimal(0) for name, total in calls.aggregate(**sums).items()}
    return [Balance(p, found[f"{p.name}_spent"], found[f"{p.name}_reserved"]) for p in periods]


def budget_warnings(scope: Scope) -> list[str]:
    with scoped(scope):
        budget = budget_of(scope)
        return (
            [each.warning for each in balances_of(scope, budget) if each.warning] if budget else []
        )


def log_warnings(scope: Scope) -> None:
    """Once for each period and limit, whichever process gets there first."""
    with scoped(scope, savepoint=False):
        if (budget := budget_of(scope)) is None:
            return
        for balance in (each for each in balances_of(scope, budget) if each.warning):
            mark = {f"{balance.period.name}_warned": balance.period.first_day}
            if Budget.objects.filter(pk=budget.pk).exclude(**mark).update(**mark):
                logger.warning("Tenant %s: %s", scope.tenant.slug, balance.warning)
