"""The reorder list, the same for the tool, the API and the spreadsheet."""

import csv
import io
from dataclasses import dataclass

from store_copilot import schemas
from store_copilot.analytics.cover import (
    RATE_DAYS,
    OrderLine,
    latest_sales_window,
    order_lines,
    stock_covers,
)
from store_copilot.analytics.windows import Window
from store_copilot.names import folded
from tenants.audit import escape_csv_cell
from tenants.errors import Invalid, NotFound
from tenants.scope import Scope

DEFAULT_ORDER_DAYS = 14
MAX_ORDER_DAYS = 365
_HEADINGS = {
    "supplier": "Supplier",
    "sku": "SKU",
    "name": "Product",
    "quantity": "Order",
    "cost": "Cost",
    "stock": "In stock",
    "units_per_day": "Sold a day",
    "days_of_cover": "Days of cover",
    "lead_days": "Lead days",
}


@dataclass(frozen=True)
class ReorderList:
    window: Window | None  # Of the sales that the rates come from.
    lines: list[OrderLine]
    uncounted: int


def reorder_list(
    scope: Scope, *, days: int = DEFAULT_ORDER_DAYS, supplier: str = ""
) -> ReorderList:
    if not 1 <= days <= MAX_ORDER_DAYS:
        raise Invalid(f"An order can last from 1 to {MAX_ORDER_DAYS} days.")
    window = latest_sales_window(scope, RATE_DAYS)
    found = stock_covers(scope, window)
    if wanted := folded(supplier.strip()):
        names = sorted({each.item.supplier for each in found} - {""})
        exact = [name for name in names if folded(name) == wanted]
        if not (named := exact or [name for name in names if wanted in folded(name)]):
            known = f"They are: {', '.join(names[:30])}." if names else "No product has one yet."
            raise NotFound(f"No supplier has that name. {known}")
        found = [each for each in found if each.item.supplier in named]
    uncounted = sum(each.item.stock is None for each in found)
    return ReorderList(window, order_lines(scope, found, days), uncounted)


def as_csv(reorder: ReorderList) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADINGS.values())
    for line in map(schemas.OrderLine.of_line, reorder.lines):
        cells = (getattr(line, name) for name in _HEADINGS)
        writer.writerow("" if cell is None else escape_csv_cell(str(cell)) for cell in cells)
    return f"\ufeff{text.getvalue()}"  # Or Excel would not read it as UTF-8.
