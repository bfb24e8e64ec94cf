"""A file's rows as lines of sale."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache

from store_copilot.importing.cells import code_of, full_name, keyword, sku_of, text_of
from store_copilot.importing.dates import Dates
from store_copilot.importing.formats import LOYVERSE_SALES, SQUARE_SALES
from store_copilot.importing.line_figures import FIGURE_FIELDS, VOID, Figures, as_named, figures_of
from store_copilot.importing.notation import SURVEYED
from store_copilot.importing.numbers import Numbers
from store_copilot.importing.options import Undecided
from store_copilot.importing.proposal import MONEY
from store_copilot.importing.records import Line
from store_copilot.importing.rows import Cells, Rows
from store_copilot.importing.zones import zone_named
from store_copilot.models import CATEGORY_LENGTH, LOCATION_LENGTH, NAME_LENGTH, ORDER_LENGTH
from tenants.errors import Invalid

_LEAST_RATE = 2
_MOST_RATES = 5


class LineReader:
    def __init__(self, rows: Rows, dates: Dates, numbers: Numbers, zone: tzinfo) -> None:
        self._rows, self._dates, self._numbers, self._zone = rows, dates, numbers, zone
        self._fields = [name for name in FIGURE_FIELDS if name in rows.plan.columns]
        # A file repeats most of its figures, and one copy of them is enough.
        self._figures = lru_cache(maxsize=2**15, typed=True)(self._work_out)

    def read(self, line: int, row: Cells) -> Line | None:
        """A row that cannot be read is skipped. One that puts the file in doubt raises."""
        try:
            return self._line(line, row)
        except ValueError as error:
            self._rows.skip(line, error)
            return None
        except Undecided:
            raise
        except Invalid as error:
            raise Invalid(f"Line {line}: {error}") from None

    def _work_out(self, *cells: str) -> Figures:
        return figures_of(dict(zip(self._fields, cells, strict=True)), self._numbers)

    def _line(self, line: int, row: Cells) -> Line:
        cell = row.get
        if keyword(cell("status", "")) in VOID or keyword(cell("type", "")) in VOID:
            raise ValueError("It is marked as cancelled.")
        zone = zone_named(row["zone"]) if cell("zone") else None
        day, sold_at = self._dates.read(self._dates.text_of(row["date"], cell("time", "")), zone)
        if zone and sold_at and _differ(sold_at.astimezone(zone), self._zone):
            self._rows.note(f"Times are in {zone}. Days are counted in the shop's {self._zone}.")
        sku, name, category = sku_of(cell("sku", "")), cell("name", ""), cell("category", "")
        if self._rows.plan.format is SQUARE_SALES:
            name = name or ("" if sku else "Custom Amount")
            category = "" if keyword(category) == "none" else category
        if not (sku or name):
            raise ValueError("It names no product.")
        if variant := cell("variant"):
            name = full_name(name, variant)
        self._numbers.check_currency(keyword(cell("currency", "")).upper())
        figures = self._figures(*[row[field] for field in self._fields])
        figures = as_named(name, cell("quantity", ""), figures)
        if cell("order") and cell("price") and not self._rows.plan.is_confirmed:
            _check_total(line, figures)
        if cell("total") and cell("price") and not self._rows.plan.is_confirmed:
            _check_discount(line, figures)
        return Line(
            sku,
            text_of(name, "name", NAME_LENGTH),
            text_of(category, "category", CATEGORY_LENGTH),
            code_of(cell("order", ""), "order number", ORDER_LENGTH),
            day,
            sold_at,
            *figures,
            text_of(cell("location", ""), "location", LOCATION_LENGTH),
        )


def read_lines(rows: Rows, reader: LineReader) -> list[Line]:
    _note_assumptions(rows)
    in_doubt = not (rows.plan.is_confirmed or rows.plan.format)
    if in_doubt:
        _check_name(rows.plan.layout.mapping)
    lines = [found for line, row in rows.walk(SURVEYED, 1) if (found := reader.read(line, row))]
    if in_doubt:
        _check_tax(lines)
    return lines


def _check_name(mapping: Mapping[str, str]) -> None:
    if "sku" not in mapping and keyword(mapping.get("name", "")) == "name":
        raise Undecided(
            f"The column {mapping['name']!r} may hold products, or customers, whose names are not "
            "kept. Say which column holds what.",
            "mapping",
        )


def _check_tax(lines: list[Line]) -> None:
    """A rate stays the same while amounts double, and may be more than the amount."""
    amounts = defaultdict[Decimal, set[Decimal]](set)
    for line in lines:
        if line.tax and line.amount and abs(line.tax) >= _LEAST_RATE:
            amounts[abs(line.tax)].add(abs(line.amount))
    taxes = [tax for tax, own in amounts.items() if tax > max(own) or max(own) >= 2 * min(own)]
    if taxes and len(amounts) <= _MOST_RATES:
        raise Undecided(
            f"The tax {taxes[0].normalize():f} looks like a rate, and not like money. If it is a "
            "rate, leave that column out. Say which column holds what.",
            "mapping",
        )


def _differ(moment: datetime, zone: tzinfo) -> bool:
    return moment.utcoffset() != moment.astimezone(zone).utcoffset()


def _check_total(line: int, figures: Figures) -> None:
    expected = (figures.price or 0) * figures.quantity
    if expected and figures.amount and figures.amount >= 2 * expected:
        raise Undecided(
            f"The total on line {line} is far more than quantity times price. If that column holds "
            "whole orders' totals, leave it out. Say which column holds what.",
            "mapping",
        )


def _check_discount(line: int, figures: Figures) -> None:
    if figures.discount and figures.price and figures.amount == figures.price * figures.quantity:
        raise Undecided(
            f"Line {line} has a discount, but its total is quantity times price. Is that the total "
            "before or after discount? Say which column holds what.",
            "mapping",
        )


def _note_assumptions(rows: Rows) -> None:
    mapping = rows.plan.layout.mapping
    if "quantity" not in mapping:
        rows.note("The file has no quantity, so each row counts as one unit.")
    if not MONEY & mapping.keys():
        rows.note("The file has no price or total, so its revenue is unknown.")
    elif "tax" in mapping and rows.plan.format is LOYVERSE_SALES:
        rows.note("Revenue is the till's net sales, with any tax that is part of the prices.")
    elif "tax" in mapping and not rows.plan.format:
        source = next(x for x in ("total", "with_tax", "gross", "price") if x in mapping)
        how = "include the tax, which was taken off" if source == "with_tax" else "be without tax"
        rows.note(f"The column {mapping[source]!r} was taken to {how}.")
