"""Stock cover: how long stock lasts at its sales rate, what to order, and dead stock."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import ceil, floor

from django.db.models import F, QuerySet, Sum
from django.db.models.functions import Greatest

from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.demand import daily_demand
from store_copilot.analytics.numbers import rounded
from store_copilot.analytics.sales import data_period, units_by_product
from store_copilot.analytics.stock import NO_SUPPLIER, StockItem, products_of
from store_copilot.analytics.windows import Window
from store_copilot.models import Product, PurchaseLine, PurchaseOrder
from tenants.scope import Scope, scoped

RATE_DAYS = 28  # Whole weeks, so that each weekday counts alike.
DEFAULT_LEAD_DAYS = 7  # For a product with no lead time of its own.
SAFETY_DAYS = 2  # Of sales, to spare when the next order arrives.


@dataclass(frozen=True)
class Cover:
    """A product's stock, and the units that it sells a day while it is on the shelf."""

    item: StockItem
    per_day: Decimal
    on_order: Decimal = Decimal(0)
    unrecorded_days: int = 0  # Since its count, whose sales have not been imported yet.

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
        """Enough to last until the next order could arrive, if that is made in `days`."""
        item, level = self.item, self.item.reorder_level or 0
        if item.stock is None:
            return 0
        # What the shelf lacks before the delivery is sales lost, and need not be bought.
        sold_by_then = self.per_day * (self.unrecorded_days + self.lead_days)
        on_arrival = max(item.stock - sold_by_then, Decimal(0)) + self.on_order
        wanted = self.per_day * (days + SAFETY_DAYS)
        if on_arrival >= wanted and not (level and item.stock + self.on_order <= level):
            return 0
        units, case = max(wanted, Decimal(level + 1)) - on_arrival, item.case_size or 1
        return max(ceil(round(units / case, 6)), 0) * case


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
    coverage, tenant = Coverage.of(scope), scope.tenant
    days = coverage.days_in(window) if window else []
    days = [day for day in days if day != coverage.unfinished_day] or days
    lines = PurchaseLine.objects.filter(
        tenant=scope.tenant_id, order__status=PurchaseOrder.Status.OPEN
    )
    due = lines.values_list("product").annotate(
        due=Sum(Greatest(F("quantity") - F("received"), Decimal(0)))
    )
    with scoped(scope):
        listed, on_order = list(products), dict(due)
    demand, yesterday = daily_demand(scope, listed, days), tenant.today() - timedelta(days=1)

    def cover(product: Product) -> Cover:
        counted = (
            product.counted_at.astimezone(tenant.zone).date() if product.counted_at else yesterday
        )
        unrecorded = (yesterday - max(counted, window.end if window else yesterday)).days
        rate, ordered = (each.get(product.pk, Decimal(0)) for each in (demand, on_order))
        return Cover(StockItem.of(product, tenant.currency), rate, ordered, max(unrecorded, 0))

    return list(map(cover, listed))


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
    sold, currency = units_by_product(scope, window), scope.tenant.currency
    with scoped(scope):
        held = products_of(scope).filter(stock__gt=0).order_by("name", "sku")
        items = [StockItem.of(each, currency) for each in held if sold.get(each.pk, 0) <= 0]
    valued = [(x, x.cost and x.stock and rounded(x.cost * x.stock, currency)) for x in items]
    return sorted(valued, key=lambda pair: (-(pair[1] or 0), -(pair[0].stock or 0)))
