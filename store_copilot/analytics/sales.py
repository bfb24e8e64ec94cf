"""Sales totals and trends. Revenue is net, and includes charges such as postage. Units do not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Count, Max, Min, Q, Sum
from django.db.models.functions import Coalesce

from store_copilot.analytics.numbers import known_sum, rounded, rounded_or_none, trimmed
from store_copilot.analytics.selection import (
    EVERYTHING,
    Selection,
    product_days,
    sale_lines,
    summary_rows,
)
from store_copilot.analytics.windows import Grain, Window
from store_copilot.models import Product
from tenants.scope import Scope, scoped

_ZERO = Decimal(0)
_SUMMED_FIELDS = ("lines", "unpriced", "quantity", "amount", "refunded", "discount", "tax")

_Day = dict[str, Any]


@dataclass(frozen=True)
class Totals:
    """None is unknown. Money is that of the lines that give it, so see `unpriced`."""

    window: Window
    lines: int
    unpriced: int  # Lines with no amount.
    revenue: Decimal | None
    refunds: Decimal | None  # Positive, and already taken off `revenue`.
    discounts: Decimal | None
    tax: Decimal | None
    units: Decimal
    orders: int | None  # None where some sales came without an order number.
    average_order: Decimal | None

    @property
    def whole_revenue(self) -> Decimal | None:
        """The revenue, only if no line's amount is missing from it."""
        return None if self.unpriced else self.revenue


@dataclass(frozen=True)
class Point:
    """One day, week, month or year of a trend."""

    start: date
    end: date
    label: str
    revenue: Decimal | None
    units: Decimal


def data_period(scope: Scope, of: Selection = EVERYTHING) -> Window | None:
    """From the first sale to the last."""
    with scoped(scope):
        found = summary_rows(scope, None, of).aggregate(start=Min("day"), end=Max("day"))
    return Window(**found) if found["start"] else None


def totals(scope: Scope, window: Window, of: Selection = EVERYTHING) -> Totals:
    with scoped(scope):
        days, orders = _daily_sums(scope, window, of), _count_orders(scope, window, of)
    currency, revenue = scope.tenant.currency, _sum(days, "amount") if days else _ZERO
    unpriced, average = sum(day["unpriced"] for day in days), None
    if orders and revenue is not None and not unpriced:
        average = rounded(revenue / orders, currency)
    return Totals(
        window=window,
        lines=sum(day["lines"] for day in days),
        unpriced=unpriced,
        revenue=rounded_or_none(revenue, currency),
        refunds=None if revenue is None else rounded(_sum(days, "refunded") or _ZERO, currency),
        discounts=rounded_or_none(_sum(days, "discount"), currency),
        tax=rounded_or_none(_sum(days, "tax"), currency),
        units=trimmed(_sum(days, "quantity") or _ZERO),
        orders=orders,
        average_order=average,
    )


def trend(
    scope: Scope, window: Window, of: Selection = EVERYTHING, gaps: Sequence[Window] = ()
) -> tuple[Point, ...]:
    """A point for each step of `window.grain` outside `gaps`, with zero where nothing was sold."""
    with scoped(scope):
        days = _daily_sums(scope, window, of)
    idle = None if days and _sum(days, "amount") is None else _ZERO
    points = []
    for part in window.parts():
        if any(part.within(gap) == part for gap in gaps):
            continue
        within = [day for day in days if part.start <= day["day"] <= part.end]
        revenue = rounded_or_none(_sum(within, "amount") if within else idle, scope.tenant.currency)
        sold = trimmed(_sum(within, "quantity") or _ZERO)
        points.append(Point(part.start, part.end, _label(part.start, window.grain), revenue, sold))
    return tuple(points)


def units_by_product(scope: Scope, window: Window) -> dict[int, Decimal]:
    """Net units by product id, for the goods that have a line in the window."""
    with scoped(scope):
        rows = product_days(scope, window, EVERYTHING).exclude(product__in=_charge_ids(scope))
        sold = rows.values_list("product").annotate(Sum("quantity"))
        return {product: trimmed(units) for product, units in sold}


def _daily_sums(scope: Scope, window: Window, of: Selection) -> list[_Day]:
    rows = (
        summary_rows(scope, window, of)
        .values_list("day")
        .annotate(*(Sum(x) for x in _SUMMED_FIELDS))
    )
    days = {row[0]: dict(zip(("day", *_SUMMED_FIELDS), row, strict=True)) for row in rows}
    # Taken off here and not when summing, so that a product can become a charge at any time.
    if not of.is_of_products and (charges := _charge_ids(scope)):
        charged = product_days(scope, window, of).filter(product__in=charges)
        for day, quantity in charged.values_list("day").annotate(Sum("quantity")):
            if day in days:  # Not so if an import has just ended.
                days[day]["quantity"] -= quantity
    return list(days.values())


def _count_orders(scope: Scope, window: Window, of: Selection) -> int | None:
    if of.is_of_products:
        paid = sale_lines(scope, window, of).alias(worth=Coalesce("amount", "quantity"))
        by_day = paid.filter(worth__gt=0).values("day", "location")
        rows = by_day.annotate(
            orders=Count("order", distinct=True), unnumbered=Count("pk", filter=Q(order=""))
        )
    else:
        rows = summary_rows(scope, window, of)
    found = rows.aggregate(numbered=Sum("orders"), others=Sum("unnumbered"))
    return None if found["others"] else int(found["numbered"] or 0)


def _charge_ids(scope: Scope) -> list[int]:
    charges = Product.objects.filter(tenant=scope.tenant_id, is_charge=True)
    return list(charges.values_list("pk", flat=True))


def _sum(days: Sequence[_Day], name: str) -> Decimal | None:
    return known_sum(*(day[name] for day in days))


def _label(start: date, grain: Grain) -> str:
    if grain in ("day", "week"):
        return f"{start.day} {start:%b}"
    return f"{start:%b %Y}" if grain == "month" else str(start.year)
