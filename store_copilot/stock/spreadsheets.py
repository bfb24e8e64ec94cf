"""The reorder list and a purchase order as files."""

import csv
import io
from collections.abc import Sequence
from decimal import Decimal

from openpyxl import Workbook
from openpyxl.styles import Font

from store_copilot import schemas
from store_copilot.analytics.numbers import known_sum, rounded_or_none
from store_copilot.models import PurchaseOrder
from store_copilot.stock.reorder import ReorderList
from tenants.audit import escape_csv_cell
from tenants.models import Tenant

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_Row = Sequence[object]
_HEADINGS = {
    "supplier": "Supplier",
    "sku": "SKU",
    "name": "Product",
    "quantity": "Order",
    "cost": "Line total",
    "stock": "In stock",
    "units_per_day": "Sold a day",
    "days_of_cover": "Days of cover",
    "lead_days": "Lead days",
    "on_order": "On order",
}


def _reorder_rows(reorder: ReorderList) -> list[_Row]:
    lines = ((vars(schemas.OrderLine.of_line(x)) | {"cost": x.cost}) for x in reorder.lines)
    return [list(_HEADINGS.values()), *([line[name] for name in _HEADINGS] for line in lines)]


def reorder_csv(reorder: ReorderList) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        ["" if cell is None else escape_csv_cell(str(cell)) for cell in row]
        for row in _reorder_rows(reorder)
    )
    return f"\ufeff{text.getvalue()}"  # Or Excel would not read it as UTF-8.


def reorder_xlsx(reorder: ReorderList) -> bytes:
    rows = _reorder_rows(reorder) if reorder.lines else [[reorder.why_empty]]
    return _workbook("Reorder list", rows, bold={0})


def order_xlsx(order: PurchaseOrder, tenant: Tenant) -> bytes:
    currency, lines = tenant.currency, order.lines.all()
    costs = [rounded_or_none(line.cost, currency) for line in lines]
    rows: list[_Row] = [
        ["Order", str(order.number)],
        ["From", tenant.name],
        ["To", order.supplier],
        ["Date", order.created_at.astimezone(tenant.zone).date()],
        [],
        ["SKU", "Product", "Quantity", f"Cost of one ({currency})", f"Line total ({currency})"],
        *(
            [line.product.sku, line.product.name, line.quantity, line.unit_cost, cost]
            for line, cost in zip(lines, costs, strict=True)
        ),
    ]
    if None not in costs:
        rows.append(["Total", None, None, None, known_sum(*costs)])
    return _workbook(f"Order {order.number}", rows, bold={0, 5})


def _workbook(title: str, rows: Sequence[_Row], *, bold: set[int]) -> bytes:
    """Text stays text: a code keeps its zeros, and a name that begins with = is no formula."""
    book = Workbook()
    sheet = book.active
    sheet.title = title
    for at, row in enumerate(rows):
        for column, value in enumerate(row, start=1):
            cell = sheet.cell(at + 1, column, value)
            if isinstance(value, str):
                cell.data_type, cell.number_format = "s", "@"
            elif isinstance(value, Decimal) and value.as_tuple().exponent == -2:
                cell.number_format = "#,##0.00"
            if at in bold:
                cell.font = Font(bold=True)
            size = sheet.column_dimensions[cell.column_letter]
            size.width = min(max(size.width, len(str(value)) + 2), 60)
    book.save(content := io.BytesIO())
    return content.getvalue()
