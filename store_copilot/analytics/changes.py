"""Percentage changes between the totals of two periods."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from store_copilot.analytics.numbers import percent
from store_copilot.analytics.sales import Totals
from store_copilot.analytics.windows import Window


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


def comparable_changes(now: Totals, before: Totals, period: Window | None, today: date) -> Changes:
    """Empty unless the data covers the earlier window, and no day is still to come."""
    covered = period is not None and period.start <= before.window.start
    return (
        percent_changes(now, before)
        if covered and now.lines and now.window.end <= today
        else Changes()
    )
