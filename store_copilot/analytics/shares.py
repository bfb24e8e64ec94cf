"""Sales split by category or by location. The parts add up to the whole."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, Sum

from store_copilot.analytics.numbers import known_sum, percent, rounded_or_none, trimmed
from store_copilot.analytics.selection import Selection, product_days
from store_copilot.analytics.sellers import ProductSales
from store_copilot.analytics.windows import Window
from tenants.scope import Scope, scoped

UNCATEGORISED = "Uncategorised"
CHARGES = "Postage, fees and adjustments"
NO_LOCATION = "No location given"


@dataclass(frozen=True)
class Share:
    name: str
    units: Decimal
    revenue: Decimal | None
    percent: Decimal | None  # Of the revenue, or of the units where no revenue is known.


def by_category(sales: Sequence[ProductSales], currency: str) -> tuple[Share, ...]:
    """Largest first. Charges have a row of their own."""
    rows = (
        (CHARGES, Decimal(0), each.revenue)
        if each.is_charge
        else (each.category or UNCATEGORISED, each.units, each.revenue)
        for each in sales
        if each.lines
    )
    return _shares(rows, currency)


def by_location(scope: Scope, window: Window, of: Selection) -> tuple[Share, ...]:
    """Largest first."""
    units = Sum("quantity", filter=Q() if of.product else Q(product__is_charge=False), default=0)
    with scoped(scope):
        places = product_days(scope, window, of).values_list("location")
        rows = list(places.annotate(units=units, revenue=Sum("amount")))
    named = ((name or NO_LOCATION, sold, amount) for name, sold, amount in rows)
    return _shares(named, scope.tenant.currency)


def _shares(
    rows: Iterable[tuple[str, Decimal, Decimal | None]], currency: str
) -> tuple[Share, ...]:
    units: dict[str, Decimal] = defaultdict(Decimal)
    revenue: dict[str, Decimal | None] = {}
    for name, sold, amount in rows:
        units[name] += sold
        revenue[name] = known_sum(revenue.get(name), amount)
    sizes = units if known_sum(*revenue.values()) is None else revenue
    whole = known_sum(*sizes.values())
    return tuple(
        Share(
            name,
            trimmed(units[name]),
            rounded_or_none(revenue[name], currency),
            percent(sizes[name], whole),
        )
        for name in sorted(units, key=lambda name: (-(sizes[name] or 0), name))
    )
