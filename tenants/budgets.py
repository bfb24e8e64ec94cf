"""A tenant's daily and monthly limits in US dollars, and the periods that they cover."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.forms import DecimalField

from tenants.audit import audit, lock_tenant
from tenants.errors import Forbidden, Invalid, Refusal
from tenants.models import Budget, Tenant
from tenants.prepared import prepared
from tenants.roles import is_operator
from tenants.scope import Scope, scoped

_LIMIT_FIELDS = ("daily_usd", "monthly_usd")
BUDGET_EXCEEDED, UNPRICED = "budget_exceeded", "price_unknown"
CODES = (BUDGET_EXCEEDED, UNPRICED)


class OverBudget(Refusal):
    """A call might cost more than is left, or nobody can tell what it would cost."""

    status, code = 402, BUDGET_EXCEEDED


class CutShort(OverBudget):
    """A call was made and paid for, but the budget's token cap left its reply unusable."""


@dataclass(frozen=True)
class Period:
    name: str
    limit: Decimal | None
    first_day: date
    start: datetime
    end: datetime


def set_budget(scope: Scope, **limits: Decimal | None) -> Budget:
    """Set `daily_usd`, `monthly_usd` or both. None clears a limit, and one left out stays."""
    if not is_operator(scope):
        raise Forbidden("Only an admin may change the budget.")
    if not limits or limits.keys() - _LIMIT_FIELDS:
        raise Invalid("Give daily_usd, monthly_usd or both. Null clears a limit.")
    limits = {name: _validate_limit(name, amount) for name, amount in limits.items()}
    with scoped(scope):
        lock_tenant(scope)
        budget, _ = Budget.objects.select_for_update().get_or_create(tenant_id=scope.tenant_id)
        changed = {name: new for name, new in limits.items() if new != getattr(budget, name)}
        for name, amount in changed.items():
            setattr(budget, name, amount)
            setattr(budget, name.replace("_usd", "_warned"), None)  # A new limit warns anew.
        if changed:
            budget.refusing_until = None
            budget.save()
            amounts = {name: None if new is None else usd(new) for name, new in changed.items()}
            audit(scope, "budget.changed", scope.tenant_id, **amounts)
    return budget


def budget_of(scope: Scope, *, lock: bool = False) -> Budget | None:
    """None when the tenant has no limit."""
    with scoped(scope, savepoint=False):
        return next(iter(_limits(scope, lock)), None)


@prepared
def _limits(scope: Scope, lock: bool) -> QuerySet[Budget]:
    rows = Budget.objects.filter(tenant=scope.tenant_id).exclude(daily_usd=None, monthly_usd=None)
    return rows.select_for_update() if lock else rows


def periods_at(moment: datetime, tenant: Tenant, budget: Budget | None) -> list[Period]:
    """The month and the day that contain this moment, in the tenant's time zone."""
    day = moment.astimezone(tenant.zone).date()
    month = day.replace(day=1)
    budget = budget or Budget()
    spans = [
        ("monthly", budget.monthly_usd, month, (month + timedelta(31)).replace(day=1)),
        ("daily", budget.daily_usd, day, day + timedelta(1)),
    ]
    return [
        Period(name, limit, first, _midnight(first, tenant), _midnight(after, tenant))
        for name, limit, first, after in spans
    ]


def usd(amount: Decimal) -> str:
    """Format without rounding, and with at least two decimals: 1.00, 0.0016."""
    whole, _, fraction = f"{amount.normalize():f}".partition(".")
    return f"{whole}.{fraction:0<2}"


def limit_field(label: str = "") -> DecimalField:
    return DecimalField(label=label, required=False, min_value=0, max_digits=15, decimal_places=6)


def _validate_limit(name: str, amount: Decimal | None) -> Decimal | None:
    try:
        limit = limit_field().clean(amount)
    except ValidationError as error:
        raise Invalid(f"{name}: {' '.join(error.messages)}") from error
    return None if limit is None else abs(limit)  # -0 passes validation.


def _midnight(day: date, tenant: Tenant) -> datetime:
    return datetime.combine(day, time.min, tenant.zone).astimezone(UTC)
