"""Which products account for the difference between two windows."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from dateutil.relativedelta import relativedelta

from store_copilot.analytics.numbers import rounded_or_none, trimmed
from store_copilot.analytics.selection import Selection
from store_copilot.analytics.sellers import Measure, ProductSales, sales_by_product
from store_copilot.analytics.windows import Window
from tenants.scope import Scope


@dataclass(frozen=True)
class Mover:
    sku: str
    name: str
    now: Decimal
    before: Decimal
    stock: Decimal | None

    @property
    def change(self) -> Decimal:
        return self.now - self.before


def calendar_period(window: Window, today: date) -> Window:
    """The calendar month, week, quarter or year that a to-date window begins, or the window."""
    start = window.start
    begun = {
        relativedelta(months=1): start.day == 1,
        relativedelta(weeks=1): start.weekday() == 0,
        relativedelta(months=3): start.day == start.month % 3 == 1,
        relativedelta(years=1): start.day == start.month == 1,
    }
    for length, is_begun in begun.items():
        if is_begun and start < window.end == today < start + length:
            return Window(start, start + length - timedelta(1))
    return window


def find_movers(
    scope: Scope, window: Window, other: Window, of: Selection, by: Measure
) -> list[Mover]:
    """Every product that changed, charges too, from the largest fall to the largest rise."""
    currency = scope.tenant.currency

    def size(sales: ProductSales | None) -> Decimal:
        if sales is None:  # It was added between the two readings.
            return Decimal(0)
        if by == "units":
            return Decimal(0) if sales.is_charge else trimmed(sales.units)
        return rounded_or_none(sales.revenue, currency) or Decimal(0)

    earlier = {each.sku: each for each in sales_by_product(scope, other, of)}
    found = (
        Mover(each.sku, each.name, size(each), size(earlier.get(each.sku)), each.stock)
        for each in sales_by_product(scope, window, of)
    )
    return sorted((each for each in found if each.change), key=lambda x: (x.change, x.sku))
