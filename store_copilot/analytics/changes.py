"""Percentage changes between the totals of two periods."""

from dataclasses import dataclass
from decimal import Decimal

from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.numbers import percent
from store_copilot.analytics.sales import Totals, totals
from store_copilot.analytics.selection import Selection


@dataclass(frozen=True)
class Changes:
    """In percent. None: one side is not wholly known, or there was nothing before."""

    revenue: Decimal | None = None
    units: Decimal | None = None
    orders: Decimal | None = None
    average_order: Decimal | None = None


def percent_changes(now: Totals, before: Totals) -> Changes:
    return Changes(
        revenue=_percent_change(now.whole_revenue, before.whole_revenue),
        units=_percent_change(now.units, before.units),
        orders=_percent_change(now.orders, before.orders),
        average_order=_percent_change(now.average_order, before.average_order),
    )


def _percent_change(now: Decimal | int | None, before: Decimal | int | None) -> Decimal | None:
    return None if now is None or before is None else percent(now - before, before)


def against_previous(
    coverage: Coverage, now: Totals, of: Selection
) -> tuple[Totals | None, Changes]:
    """As much of the period before as is on record of this one, and the changes from it.

    There are no changes unless all of that is on record too.
    """
    scope, previous = coverage.scope, now.window.previous
    pair = coverage.like_for_like(now.window, previous)
    if pair and now.lines and pair[0].days == len(coverage.days_in(now.window)):
        before = totals(scope, pair[1], of)
        return before, percent_changes(now, before)
    return totals(scope, previous, of) if coverage.days_in(previous) else None, Changes()
