"""What was sold. Revenue is net, and includes charges such as postage. Units leave those out."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

from django.db.models import Count, Max, Min, Q, QuerySet, Sum

from store_copilot.analytics.figures import rounded, trimmed
from store_copilot.analytics.windows import Grain, Window
from store_copilot.models import Product, SaleLine
from tenants.scope import Scope, scoped

UNCATEGORISED = "Uncategorised"
CHARGES = "Postage, fees and adjustments"

_ZERO = Decimal(0)
_GOODS = Q(product__is_charge=False)


@dataclass(frozen=True)
class Selection:
    """The sales of one product or one category. With neither, those of the whole shop."""

    product: Product | None = None
    category: str | None = None


EVERYTHING = Selection()


@dataclass(frozen=True)
class Totals:
    """`orders` and `average_order` are None where some sales came without an order number."""

    window: Window
    lines: int
    revenue: Decimal
    refunds: Decimal  # Every negative line. Positive, and already taken off `revenue`.
    units: Decimal
    orders: int | None
    average_order: Decimal | None


@dataclass(frozen=True)
class Point:
    start: date
    end: date
    label: str
    revenue: Decimal
    units: Decimal


@dataclass(frozen=True)
class Seller:
    sku: str
    name: str
    units: Decimal
    revenue: Decimal


@dataclass(frozen=True)
class CategorySales:
    name: str
    units: Decimal
    revenue: Decimal


def data_period(scope: Scope, of: Selection = EVERYTHING) -> Window | None:
    """From the first sale to the last."""
    with scoped(scope):
        found = _lines(scope, None, of).aggregate(start=Min("day"), end=Max("day"))
    return Window(**found) if found["start"] else None


def totals(scope: Scope, window: Window, of: Selection = EVERYTHING) -> Totals:
    sold, counted = Q(amount__gt=0), Q() if of.product else _GOODS
    with scoped(scope):
        # By day, because many tills number their receipts anew each morning.
        days = list(
            _lines(scope, window, of)
            .values("day")
            .annotate(
                lines=Count("pk"),
                revenue=Sum("amount"),
                refunds=Sum("amount", filter=Q(amount__lt=0), default=0),
                units=Sum("quantity", filter=counted, default=0),
                orders=Count("order", distinct=True, filter=sold),
                unnumbered=Count("pk", filter=sold & Q(order="")),
            )
        )
    currency = scope.tenant.currency
    revenue = sum((day["revenue"] for day in days), _ZERO)
    orders = None if any(day["unnumbered"] for day in days) else sum(d["orders"] for d in days)
    return Totals(
        window=window,
        lines=sum(day["lines"] for day in days),
        revenue=rounded(revenue, currency),
        refunds=rounded(-sum((day["refunds"] for day in days), _ZERO), currency),
        units=trimmed(sum((day["units"] for day in days), _ZERO)),
        orders=orders,
        average_order=rounded(revenue / orders, currency) if orders else None,
    )


def percent_change(now: Totals, before: Totals, period: Window | None) -> Decimal | None:
    """Of revenue. None unless the shop's sales reach back over all of the earlier window."""
    if period is None or period.start > before.window.start or before.revenue <= 0:
        return None
    return round((now.revenue - before.revenue) / before.revenue * 100, 1) + 0


def trend(scope: Scope, window: Window, of: Selection = EVERYTHING) -> tuple[Point, ...]:
    """A point for each step of `window.grain`, with zero where nothing was sold."""
    units = Sum("quantity", filter=Q() if of.product else _GOODS, default=0)
    with scoped(scope):
        days = list(_lines(scope, window, of).values_list("day").annotate(Sum("amount"), n=units))
    points = []
    for part in window.parts():
        within = [day for day in days if part.start <= day[0] <= part.end]
        revenue = rounded(sum((day[1] for day in within), _ZERO), scope.tenant.currency)
        sold = trimmed(sum((day[2] for day in within), _ZERO))
        points.append(Point(part.start, part.end, _label(part.start, window.grain), revenue, sold))
    return tuple(points)


def best_sellers(
    scope: Scope, window: Window, by: Literal["revenue", "units"] = "revenue", limit: int = 5
) -> tuple[Seller, ...]:
    """Products only, and only those that sold more than came back."""
    with scoped(scope):
        rows = list(
            _lines(scope, window, EVERYTHING)
            .filter(_GOODS)
            .values_list("product__sku", "product__name")
            .annotate(units=Sum("quantity"), revenue=Sum("amount"))
            .filter(**{f"{by}__gt": 0})
            .order_by(f"-{by}", "-units" if by == "revenue" else "-revenue", "product__sku")[:limit]
        )
    return tuple(
        Seller(sku, name, trimmed(units), rounded(revenue, scope.tenant.currency))
        for sku, name, units, revenue in rows
    )


def units_by_product(scope: Scope, window: Window) -> dict[int, Decimal]:
    """Net units by product id, for the goods that have a line in the window."""
    with scoped(scope):
        rows = _lines(scope, window, EVERYTHING).filter(_GOODS).values_list("product")
        return {product: trimmed(units) for product, units in rows.annotate(Sum("quantity"))}


def by_category(scope: Scope, window: Window) -> tuple[CategorySales, ...]:
    """Largest first. Charges have a row of their own, so that the rows add up to the revenue."""
    units: dict[str, Decimal] = defaultdict(Decimal)
    revenue: dict[str, Decimal] = defaultdict(Decimal)
    with scoped(scope):
        rows = _lines(scope, window, EVERYTHING).values_list(
            "product__category", "product__is_charge"
        )
        for category, is_charge, sold, amount in rows.annotate(Sum("quantity"), Sum("amount")):
            name = CHARGES if is_charge else category or UNCATEGORISED
            units[name] += 0 if is_charge else sold
            revenue[name] += amount
    return tuple(
        CategorySales(name, trimmed(units[name]), rounded(revenue[name], scope.tenant.currency))
        for name in sorted(revenue, key=lambda name: (-revenue[name], name))
    )


def _lines(scope: Scope, window: Window | None, of: Selection) -> QuerySet[SaleLine]:
    lines = SaleLine.objects.filter(tenant=scope.tenant_id)
    if window:
        lines = lines.filter(day__range=(window.start, window.end))
    if of.product:
        lines = lines.filter(product=of.product)
    if of.category:
        lines = lines.filter(_GOODS, product__category=of.category)
    return lines


def _label(start: date, grain: Grain) -> str:
    if grain in ("day", "week"):
        return f"{start.day} {start:%b}"
    return f"{start:%b %Y}" if grain == "month" else str(start.year)
