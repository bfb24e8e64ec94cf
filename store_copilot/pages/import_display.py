"""Formats an import job for its templates."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

from django.utils.functional import cached_property
from pydantic import TypeAdapter

from store_copilot.analytics.numbers import format_count, format_money, format_quantity
from store_copilot.analytics.windows import Window, format_day
from store_copilot.importing.columns import FIELDS
from store_copilot.importing.jobs import Status, preview_key
from store_copilot.importing.result import Changes
from store_copilot.importing.tills import LOYVERSE_SALES
from store_copilot.models import ImportJob
from tenants.models import Tenant

_CHANGES = TypeAdapter[Changes | None](Changes | None)
_TONES: dict[str, str] = {
    Status.READING: "busy",
    Status.IMPORTING: "busy",
    Status.UNDECIDED: "warning",
    Status.READY: "warning",
    Status.COMPLETED: "success",
    Status.FAILED: "error",
}
_TEXT_COLUMNS = {
    "day": "Date",
    "sold_at": "Time",
    "order": "Order",
    "sku": "SKU",
    "name": "Product",
    "category": "Category",
    "location": "Location",
    "supplier": "Supplier",
}
_NUMBER_COLUMNS = {"quantity": "Quantity", "stock": "Stock", "reorder_level": "Reorder level"}
_SALES_MONEY = {"discount": "Discount", "tax": "Tax", "amount": "Net"}
_ITEM_MONEY = {"cost": "Cost", "price": "Price"}
_UNDO_LABELS = {
    "sales_removed": ("sale line", "removed"),
    "sales_restored": ("sale line", "put back"),
    "sales_kept": ("sale line", "kept, which another import also brought"),
    "products_removed": ("product", "removed"),
    "products_restored": ("product", "put back as before"),
}
_NOTATIONS = {
    "date_order": ("Dates", {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}),
    "decimal": ("Numbers", {"point": "1,234.50", "comma": "1.234,50"}),
    "tax": ("Tax", {"included": "Included in prices", "added": "Added at the till"}),
}


class ImportDisplay:
    def __init__(self, job: ImportJob, tenant: Tenant) -> None:
        self.job, self._tenant = job, tenant
        self.result: dict[str, Any] = job.result or {}
        self.is_sales = self.result.get("kind") in ("sales", "database")
        self.is_done = job.status == Status.COMPLETED
        self.tone = _TONES.get(job.status, "")
        self.preview_key = preview_key(job)

    @property
    def when(self) -> str:
        at: datetime = self.job.created_at.astimezone(self._tenant.zone)
        return f"{at.day} {at:%b %Y, %H:%M}"

    @property
    def window(self) -> Window | None:
        if not self.result.get("start"):
            return None
        start, end = (date.fromisoformat(self.result[name]) for name in ("start", "end"))
        return Window(start, end)

    @property
    def net_total(self) -> str:
        total = self.result["net_total"]
        return "Unknown" if total is None else format_money(Decimal(total), self._tenant.currency)

    @cached_property
    def changes(self) -> Changes | None:
        return _CHANGES.validate_python(self.result.get("changes"))

    @property
    def action(self) -> str:
        """What is imported, or nothing if all is on record."""
        changes, added = self.changes, self.result["imported"]
        if changes and (corrected := changes.changed.orders + changes.removed.orders):
            new = f"{format_count(changes.added.orders, 'new sale')} and "
            return f"{new if changes.added.orders else ''}{format_count(corrected, 'correction')}"
        return format_count(added, "sale line" if self.is_sales else "product") if added else ""

    @property
    def skipped_total(self) -> str:
        total = Decimal(self.result.get("skipped_total") or 0)
        return format_money(total, self._tenant.currency) if total else ""

    @property
    def skipped_rows(self) -> list[tuple[int, str, str]]:
        currency = self._tenant.currency
        return [
            (
                x["line"],
                x["reason"],
                format_money(x.get("amount") and Decimal(x["amount"]), currency),
            )
            for x in self.result["skipped_rows"]
        ]

    @property
    def summary(self) -> list[str]:
        if not self.result:
            return []
        if self.window is None:
            return ["Products", format_count(self.result["rows"], "row")]
        total = [] if self.result["net_total"] is None else [self.net_total]
        return ["Sales", self.window.label, *total]

    @property
    def figures(self) -> list[tuple[str, str]]:
        result = self.result
        counts = {"New": result["imported"], "Already on record": result["duplicates"]}
        if not self.is_sales:
            new = result["new_products"] + len(result["new_charges"])
            counts = {
                "New": new,
                "Updated": result["imported"] - new,
                "Unchanged": result["duplicates"],
                "Stock counts": result["stock_counts"],
            }
        counts = {"Rows": result["rows"], **counts, "Skipped": result["skipped"]}
        return [(label, f"{count:,}") for label, count in counts.items()]

    @property
    def question_to_ask(self) -> str:
        if (window := self.window) is None:
            return "What is running low?"
        start, end = format_day(window.start), format_day(window.end)
        period = f"on {end}" if start == end else f"from {start} to {end}"
        return f"What sold best {period}?"

    @property
    def undone(self) -> list[str]:
        counts = self.job.undoing or {}
        return [
            f"{format_count(counts[name], noun)} {fate}"
            for name, (noun, fate) in _UNDO_LABELS.items()
            if counts.get(name)
        ]

    @property
    def sample(self) -> list[list[tuple[str, bool]]]:
        """A row of headings and then the rows. Each cell says whether it is a number."""
        money, rows = _SALES_MONEY if self.is_sales else _ITEM_MONEY, self.job.sample
        labels = {
            name: label
            for name, label in {**_TEXT_COLUMNS, **_NUMBER_COLUMNS, **money}.items()
            if name == "amount" or any(row.get(name) not in (None, "") for row in rows)
        }

        def text(name: str, value: Any) -> str:
            if name == "day":
                day = date.fromisoformat(value)
                return f"{day.day} {day:%b %Y}"
            if name in _TEXT_COLUMNS or value is None:
                return "unknown" if value is None else str(value)
            if name in money:
                return format_money(Decimal(value), self._tenant.currency, exact=True)
            return format_quantity(Decimal(value))

        return [
            [(label, name not in _TEXT_COLUMNS) for name, label in labels.items()],
            *(
                [(text(name, row[name]), name not in _TEXT_COLUMNS) for name in labels]
                for row in rows
            ),
        ]

    @property
    def columns(self) -> list[tuple[str, str, str | None]]:
        """Each field that this kind of file can have, its label, and the heading that holds it."""
        layout: Any = self.job.layout
        chosen = self.job.choices.get("mapping") if self.job.problem else None
        mapping = chosen or layout["mapping"]
        return [(name, label, mapping.get(name)) for name, label in FIELDS[layout["kind"]].items()]

    @property
    def notations(self) -> list[tuple[str, str, dict[str, str], str | None]]:
        asks_tax = (self.job.layout or {}).get("format") == LOYVERSE_SALES.name
        return [
            (name, *asked, self.job.choices.get(name))
            for name, asked in _NOTATIONS.items()
            if name != "tax" or asks_tax
        ]
