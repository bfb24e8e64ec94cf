"""A tenant's balance against its budget, and the reserving and settling of each model call.

`ModelCall` rows are the only record: each is first a reservation, and then the bill. Spent plus
reserved never exceeds the limits.
"""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, Decimal
from functools import partial
from typing import TypeVar
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.db.models import F, Min, Q, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from agents.gateway.estimates import (
    LAST_ANSWER_TOKENS,
    max_message_tokens,
    message_words,
    prefix_digest,
    quote,
)
from agents.kernel.events import UsageEvent
from agents.kernel.provider import Request
from agents.models import ModelCall
from agents.providers.prices import cost_of
from tenants.budgets import OverBudget, Period, budget_of, periods_at, usd
from tenants.connections import over_quota
from tenants.jobs import Lease, set_due
from tenants.models import Budget
from tenants.prepared import execute, insert
from tenants.scope import Scope, scoped

logger = logging.getLogger(__name__)

T = TypeVar("T")
WARN_AT = Decimal("0.8")  # The share of a limit at which admins are warned.
NOTICE_JOB = "budget_notice"
REFUSING = "The budget is refusing messages. Raise it, or wait until it renews."
GRACE = timedelta(seconds=30)  # After a call's own timeout, for it to settle by itself.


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
        if (budget := budget_of(scope)) is None:
            return []
        is_refusing = budget.refusing_until and budget.refusing_until > timezone.now()
        spent = [each.warning for each in balances_of(scope, budget) if each.warning]
        return [*([REFUSING] if is_refusing else []), *spent]


def _log_warnings(scope: Scope) -> None:
    """Once for each period and limit, whichever process gets there first."""
    with scoped(scope, savepoint=False):
        if (budget := budget_of(scope)) is None:
            return
        for balance in (each for each in balances_of(scope, budget) if each.warning):
            mark = {f"{balance.period.name}_warned": balance.period.first_day}
            if Budget.objects.filter(pk=budget.pk).exclude(**mark).update(**mark):
                logger.warning("Tenant %s: %s", scope.tenant.slug, balance.warning)


class BudgetSpent(OverBudget):
    """A period has too little left. It renews at `until`."""

    until: datetime


class BudgetReserved(OverBudget):
    """There may be enough once the calls that are under way have settled."""


@dataclass(frozen=True, kw_only=True)
class PlannedCall:
    """A call that is about to be made.

    Attributes:
        request: Its text, for a closer bound than `max_input` once the budget runs low.
        share: The part of what is left that it may reserve.
    """

    provider: str
    model: str
    purpose: str
    estimated_input: int
    max_input: int
    max_tokens: int
    timeout: float
    run_id: UUID | None = None
    request: Request | None = None
    share: Decimal = Decimal(1)


def reserve(scope: Scope, planned: PlannedCall) -> ModelCall:
    """Record a call before it is made. If the row has `max_tokens`, the provider must get it."""
    likely = UsageEvent(input_tokens=planned.estimated_input)
    run_id, purpose = planned.run_id, planned.purpose
    if payer := scope.tenant.sandbox_of_id:
        # With no run, the sandbox's id lets its evaluation find the call.
        scope, run_id, purpose = Scope(payer), run_id or scope.tenant_id, f"evaluation {purpose}"
    call = ModelCall(
        tenant_id=scope.tenant_id,
        run_id=run_id,
        purpose=purpose,
        provider=planned.provider,
        model=planned.model,
        input_tokens=planned.estimated_input,
        estimated=True,
        cost_usd=cost_of(planned.provider, planned.model, likely, settings.SYMFONIC_PRICES),
    )

    def write() -> None:
        with scoped(scope):
            budget = None if planned.provider == "offline" else budget_of(scope, lock=True)
            call.started_at = now = timezone.now()
            call.deadline = now + timedelta(seconds=planned.timeout)
            if budget:
                _reserve_cost(scope, call, planned, balances_of(scope, budget, now))
            insert([call])

    # A turn with files may be refused while ordinary ones still fit.
    messages = planned.request.messages if planned.request else ()
    is_ordinary = purpose == "turn" and not any(getattr(x, "attachments", ()) for x in messages)
    with _reporting_refusals(scope) if is_ordinary else nullcontext():
        _commit_independently(write)
    return call


def settle(call: ModelCall, usage: UsageEvent, *, outcome: str, estimated: bool) -> Decimal | None:
    """Charge what the call used, and release the rest of its reservation. Gives the cost."""
    scope = Scope(call.tenant_id)
    cost = cost_of(call.provider, call.model, usage, settings.SYMFONIC_PRICES, at=call.started_at)

    def write() -> None:
        with scoped(scope):
            fields = usage.model_dump(exclude={"type"}) | {
                "estimated": estimated,
                "cost_usd": cost,
                "reserved_usd": None,
                "outcome": str(outcome),
                "ended_at": timezone.now(),
            }
            columns = ", ".join(f"{name} = %({name})s" for name in fields)
            execute(
                f"UPDATE agents_modelcall SET {columns} WHERE id = %(id)s", id=call.pk, **fields
            )
        if cost and call.reserved_usd:  # With no budget, nothing was reserved.
            _log_warnings(scope)

    _commit_independently(write)
    return cost


def write_off(call: ModelCall) -> None:
    """For a call that ran out its time: its model may have thought, unseen, up to the cap."""
    scope = Scope(call.tenant_id)
    _commit_independently(lambda: _charge_in_full(scope, ModelCall.Outcome.FAILED, pk=call.pk))


def write_off_run(scope: Scope, run_id: UUID) -> None:
    """For a run whose worker is lost. A call that does come back corrects its own row."""
    _charge_in_full(scope, ModelCall.Outcome.LOST, run_id=run_id)


def settle_lost_calls(lease: Lease) -> None:
    """Settle the calls whose process died. One that does come back corrects its own row."""
    _charge_in_full(lease.scope, ModelCall.Outcome.LOST, deadline__lt=timezone.now() - GRACE)


def require_funds_for_turn(scope: Scope, needed: Decimal, balances: list[Balance]) -> None:
    with _reporting_refusals(scope):
        _require_funds(scope, needed, balances)


@contextmanager
def _reporting_refusals(scope: Scope) -> Iterator[None]:
    """Admins are told of the first turn that a period refuses."""
    try:
        yield
    except BudgetSpent as refusal:
        _commit_independently(partial(_queue_notice, Scope(scope.tenant_id), refusal.until))
        raise


def _queue_notice(scope: Scope, until: datetime) -> None:
    unreported = Budget.objects.filter(tenant=scope.tenant_id).exclude(refusing_until__gte=until)
    with scoped(scope):
        # The caller's own transaction may hold the row. The next refusal then reports.
        if budget := unreported.select_for_update(skip_locked=True).first():
            Budget.objects.filter(pk=budget.pk).update(refusing_until=until)
            set_due(scope, kind=NOTICE_JOB, target=scope.tenant_id)


def _require_funds(scope: Scope, needed: Decimal, balances: list[Balance]) -> None:
    """Raise `OverBudget` if a period has too little. The month goes first, as the longer wait."""
    for balance in balances:
        period = balance.period
        if period.limit is not None and balance.unspent < needed:
            budget = f"This workspace's {period.name} budget of ${usd(period.limit)}"
            left = balance.unspent.quantize(Decimal("0.0001"), ROUND_DOWN)
            state = f"has ${usd(left)} left, which is too little for this" if left else "is spent"
            again = _format_day(period.end.astimezone(scope.tenant.zone))
            spent = BudgetSpent(
                f"{budget} {state}. It renews on {again}, or an admin can raise it."
            )
            spent.until = period.end
            raise spent


def _reserve_cost(
    scope: Scope, call: ModelCall, planned: PlannedCall, balances: list[Balance]
) -> None:
    quote_for = partial(
        quote, planned.provider, planned.model, max_tokens=planned.max_tokens, at=call.started_at
    )
    price = quote_for(input_tokens=planned.max_input)
    if not price.min_cost:
        return
    if request := planned.request:
        call.prefix, call.message_words = prefix_digest(request), message_words(request)
        is_low = price.min_cost > min(balance.unspent for balance in balances) * planned.share
        if is_low and (fixed := _counted_prefix_tokens(call, since=balances[0].period.start)):
            closer = min(fixed + max_message_tokens(request), planned.max_input)
            price = replace(quote_for(input_tokens=closer), min_tokens=LAST_ANSWER_TOKENS)
    _require_funds(scope, price.min_cost / planned.share, balances)
    money = min(balance.left for balance in balances) * planned.share
    if money < price.min_cost:
        raise BudgetReserved(
            "What is left of this workspace's budget is reserved for other answers that are under "
            "way. Try again in a moment."
        )
    call.max_tokens = price.tokens_for(money)
    call.reserved_usd = price.worst_case(call.max_tokens)


def _counted_prefix_tokens(call: ModelCall, *, since: datetime) -> int:
    """At most so many are in its system prompt and tools, by the provider's earlier counts."""
    alike = ModelCall.objects.filter(
        tenant=call.tenant_id,
        started_at__gte=since,
        outcome=ModelCall.Outcome.COMPLETED,
        estimated=False,
        input_tokens__gt=F("message_words"),
        **{name: getattr(call, name) for name in ("provider", "model", "prefix")},
    )
    return int(
        alike.aggregate(least=Min(F("input_tokens") - F("message_words"), default=0))["least"]
    )


def _charge_in_full(scope: Scope, outcome: str, **which: object) -> None:
    """Charge open calls their whole reservation or, with no budget, their estimated input."""
    calls = ModelCall.objects.filter(tenant=scope.tenant_id, outcome=ModelCall.Outcome.STARTED)
    with scoped(scope):
        charged = calls.filter(**which).update(
            cost_usd=Coalesce(F("reserved_usd"), F("cost_usd")),
            reserved_usd=None,
            outcome=outcome,
            ended_at=timezone.now(),
        )
    if charged:
        _log_warnings(scope)


def _commit_independently(write: Callable[[], T]) -> T:
    """Write outside the caller's transaction, whose rollback would not bring the money back."""
    if not connection.in_atomic_block:
        return write()
    with ThreadPoolExecutor(1) as thread:  # A thread has a connection of its own.
        return thread.submit(over_quota()(write)).result()


def _format_day(moment: datetime) -> str:
    return f"{moment.day} {moment:%B}"
