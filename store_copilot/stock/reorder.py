"""The reorder list, the same for the page, the tool, the API and the spreadsheet."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q

from store_copilot.analytics.cover import (
    RATE_DAYS,
    OrderLine,
    latest_sales_window,
    order_lines,
    stock_covers,
)
from store_copilot.analytics.numbers import format_count, known_sum
from store_copilot.analytics.stock import products_of
from store_copilot.analytics.windows import Window
from store_copilot.names import folded
from tenants.errors import Invalid, NotFound
from tenants.scope import Scope

DEFAULT_ORDER_DAYS = 7
MAX_ORDER_DAYS = 365


@dataclass(frozen=True)
class ReorderList:
    window: Window | None  # Of the sales that the rates come from.
    lines: list[OrderLine]
    counted: int
    uncounted: int
    on_order: int  # How many products.

    @property
    def total_cost(self) -> Decimal | None:
        costs = [line.cost for line in self.lines]
        return None if None in costs else known_sum(*costs)

    @property
    def why_empty(self) -> str:
        if not self.counted:
            return (
                "No product has a stock count, so I cannot tell what to order. Count each on its "
                "page, or import a file with the stock."
            )
        if self.window is None:
            return "No sales have been imported, and nothing is at its reorder level."
        ordered = f", with {format_count(self.on_order, 'product')} on order" * bool(self.on_order)
        return f"Nothing that has a stock count needs ordering{ordered}."


def reorder_list(
    scope: Scope, *, days: int = DEFAULT_ORDER_DAYS, supplier: str = "", only: Q | None = None
) -> ReorderList:
    """`days` is the time until the next order, and so how long this one must last once it comes."""
    if not 1 <= days <= MAX_ORDER_DAYS:
        raise Invalid(f"An order can last from 1 to {MAX_ORDER_DAYS} days.")
    window = latest_sales_window(scope, RATE_DAYS)
    found = stock_covers(
        scope, window, products_of(scope).filter(only or Q()).order_by("name", "sku")
    )
    if wanted := folded(supplier.strip()):
        names = sorted({each.item.supplier for each in found} - {""})
        exact = [name for name in names if folded(name) == wanted]
        if not (named := exact or [name for name in names if wanted in folded(name)]):
            known = f"They are: {', '.join(names[:30])}." if names else "No product has one yet."
            raise NotFound(f"No supplier has that name. {known}")
        found = [each for each in found if each.item.supplier in named]
    uncounted = sum(each.item.stock is None for each in found)
    lines, on_order = order_lines(scope, found, days), sum(bool(each.on_order) for each in found)
    return ReorderList(window, lines, len(found) - uncounted, uncounted, on_order)
