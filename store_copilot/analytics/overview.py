"""Everything that the Insights page and its route show."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from store_copilot.analytics import sales
from store_copilot.analytics.stock import StockItem, stock_report
from store_copilot.analytics.windows import Grain, Window, window_of
from tenants.scope import Scope, scoped

TOP_SELLERS = 10


@dataclass(frozen=True)
class Insights:
    window: Window
    currency: str
    has_sales: bool
    revenue: Decimal
    refunds: Decimal
    units: Decimal
    orders: int | None  # None: some sales have no order number.
    average_order: Decimal | None
    previous: sales.Totals
    revenue_change: Decimal | None  # In percent. None: there is nothing fair to compare with.
    grain: Grain
    trend: tuple[sales.Point, ...]
    categories: tuple[sales.CategorySales, ...]
    top_sellers: tuple[sales.Seller, ...]
    low_stock: tuple[StockItem, ...]
    unknown_stock: int  # How many products have no count.
    data_period: Window | None  # None: the shop has no sales at all.


def insights(scope: Scope, start: date | None = None, end: date | None = None) -> Insights:
    """By default for the last 30 days. A window that cannot be raises `Invalid`."""
    today = scope.tenant.today()
    window = window_of(today, start, end)
    with scoped(scope):
        now, before = sales.totals(scope, window), sales.totals(scope, window.previous)
        period, stock = sales.data_period(scope), stock_report(scope)
        is_comparable = now.lines > 0 and window.end <= today
        return Insights(
            window=window,
            currency=scope.tenant.currency,
            has_sales=now.lines > 0,
            revenue=now.revenue,
            refunds=now.refunds,
            units=now.units,
            orders=now.orders,
            average_order=now.average_order,
            previous=before,
            revenue_change=sales.percent_change(now, before, period) if is_comparable else None,
            grain=window.grain,
            trend=sales.trend(scope, window),
            categories=sales.by_category(scope, window),
            top_sellers=sales.best_sellers(scope, window, limit=TOP_SELLERS),
            low_stock=stock.low,
            unknown_stock=stock.unknown,
            data_period=period,
        )
