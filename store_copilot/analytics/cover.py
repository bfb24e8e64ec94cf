"""Stock cover: how long stock lasts at its sales rate, what to order, and dead stock."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import ceil, floor

from django.db.models import QuerySet

from store_copilot.analytics.numbers import rounded
from store_copilot.analytics.sales import data_period, units_by_product
from store_copilot.analytics.stock import StockItem, products_of
from store_copilot.analytics.windows import Window
from store_copilot.models import Product
from tenants.scope import Scope, scoped

RATE_DAYS = 28  # Whole weeks, so that each weekday counts alike.
DEFAULT_LEAD_DAYS = 7  # For a product with no lead time of its own.
SAFETY_DAYS = 2  # An order is due this long before it would arrive too late.
NO_SUPPLIER = "No supplier named"


@dataclass(frozen=True)
class Cover:
    """A product's stock, and the units that it sells a day."""

    item: StockItem
    per_day: Decimal

    @property
    def days(self) -> int | None:
        """Whole days. None if the stock is unknown, or if nothing sells."""
        if self.item.stock is None or self.per_day <= 0:
            return None
        return floor(round(self.item.stock / self.per_day, 6))

    @property
    def lead_days(self) -> int:
        return DEFAULT_LEAD_DAYS if self.item.lead_days is None else self.item.lead_days

    def to_order(self, days: int) -> int:
        """Enough for `days` after it arrives, and to stay over the reorder level. 0 if not due."""
        item, left = self.item, self.days
        runs_out = left is not None and left <= self.lead_days + SAFETY_DAYS
        if item.stock is None or not (runs_out or (item.is_low and item.reorder_level)):
            return 0
        # What the shelf lacks before the delivery is sales lost, and need not be bought.
        on_arrival = max(item.stock - self.per_day * self.lead_days, Decimal(0))
        wanted = max(self.per_day * days, Decimal((item.reorder_level or 0) + 1))
        return max(ceil(round(wanted - on_arrival, 6)), 0)


@dataclass(frozen=True)
class OrderLine:
    supplier: str
    cover: Cover
    quantity: int
    cost: Decimal | None


def latest_sales_window(scope: Scope, days: int) -> Window | None:
    """The last `days` up to the latest sale, so that stale data is not read as no sales."""
    if (period := data_period(scope)) is None:
        return None
    end = max(min(period.end, scope.tenant.today()), period.start)
    return Window(max(period.start, end - timedelta(days=days - 1)), end)


def stock_covers(
    scope: Scope, window: Window | None, products: QuerySet[Product] | None = None
) -> list[Cover]:
    """Each product's cover, in the order of `products`: by default all goods, by name."""
    products = products_of(scope).order_by("name", "sku") if products is None else products
    sold, days = (units_by_product(scope, window), window.days) if window else ({}, 1)
    zero = Decimal(0)
    with scoped(scope):
        return [
            Cover(StockItem.of(x, scope.tenant.currency), max(sold.get(x.pk, zero), zero) / days)
            for x in products
        ]


def soonest_first(all_covers: list[Cover]) -> list[Cover]:
    """Only the products that will run out."""
    known = [each for each in all_covers if each.days is not None]
    return sorted(known, key=lambda each: (each.days, -each.per_day))


def order_lines(scope: Scope, all_covers: list[Cover], days: int) -> list[OrderLine]:
    """What to order, by supplier and then the most urgent first."""
    lines = []
    for cover in all_covers:
        if quantity := cover.to_order(days):
            each, currency = cover.item.cost, scope.tenant.currency
            cost = None if each is None else rounded(each * quantity, currency)
            lines.append(OrderLine(cover.item.supplier or NO_SUPPLIER, cover, quantity, cost))

    def place(line: OrderLine) -> tuple[object, ...]:
        left = line.cover.days
        return line.supplier == NO_SUPPLIER, line.supplier.casefold(), left is None, left or 0

    return sorted(lines, key=place)


def find_dead_stock(scope: Scope, window: Window) -> list[tuple[StockItem, Decimal | None]]:
    """What is in stock and did not sell, each with its value at cost, the largest first."""
    held = stock_covers(
        scope, window, products_of(scope).filter(stock__gt=0).order_by("name", "sku")
    )
    items = [each.item for each in held if not each.per_day]
    currency = scope.tenant.currency
    valued = [(x, x.cost and x.stock and rounded(x.cost * x.stock, currency)) for x in items]
    return sorted(valued, key=lambda pair: (-(pair[1] or 0), -(pair[0].stock or 0)))
