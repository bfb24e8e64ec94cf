"""Parses a file's rows into sale lines."""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from store_copilot.importing.mapping import MONEY_FIELDS
from store_copilot.importing.notation import DateParser, Moment, NumberParser, find_zone
from store_copilot.importing.records import Line, TaxMode, Undecided, is_discount
from store_copilot.importing.rows import NOTATION_PROGRESS, Cells, Rows, ShiftedRow, TotalsRow
from store_copilot.importing.tables import (
    UnreadableCell,
    clean_code,
    clean_sku,
    clean_text,
    full_name,
    keyword,
)
from store_copilot.importing.tills import LOYVERSE_SALES, SQUARE_SALES
from store_copilot.models import CATEGORY_LENGTH, LOCATION_LENGTH, NAME_LENGTH, ORDER_LENGTH
from tenants.errors import Invalid

_FIGURE_FIELDS = (
    *sorted(MONEY_FIELDS),
    *("quantity", "discount", "percent_off", "tax", "unit_cost", "cost", "type", "status"),
)
VOID_STATUSES = {
    *("cancelled", "canceled", "void", "voided", "storniert"),
    *("cancelado", "cancelada", "anulado", "anulada", "annulé", "annulée"),
}
_REFUNDS = {
    *("refund", "refunds", "partial refund", "return", "returns", "credit note"),
    *("retoure", "rückgabe", "reembolso", "devolución", "remboursement", "retour"),
}
_REFUND_TYPES = {*_REFUNDS, "refunded", "returned"}  # As a status, these may mark the sale itself.
_BLANKS = {"", "-", "–", "—", "n/a", "na", "none", "null"}
_MAX_AMOUNT = 10**12
_ZERO = Decimal(0)
_NEVER = datetime.min.replace(tzinfo=UTC)
_ORDER_NUMBER = re.compile(r"(?=.*\d)[\w#/-]+")

# A tax column may hold rates if it has so few values of at least this size.
_MIN_TAX_RATE = 2
_MAX_TAX_RATES = 5


class Figures(NamedTuple):
    quantity: Decimal
    amount: Decimal | None
    price: Decimal | None
    discount: Decimal | None
    tax: Decimal | None
    cost: Decimal | None


def parse_figures(row: Cells, numbers: NumberParser) -> Figures:
    """Any sign of a refund negates every figure, and leaves the price unknown."""
    quantity = numbers.read(row["quantity"], "quantity") if "quantity" in row else Decimal(1)
    units = abs(quantity)
    is_refund = quantity < 0 or keyword(row.get("type", "")) in _REFUND_TYPES
    is_refund = is_refund or keyword(row.get("status", "")) in _REFUNDS
    amount = price = discount = tax = None
    if MONEY_FIELDS & row.keys():
        source = next((x for x in ("total", "with_tax", "gross") if row.get(x)), "price")
        money = numbers.read(row.get(source, ""), "price" if source == "price" else "total")
        if source == "price" and quantity < 0 and money < 0:
            raise ValueError("Quantity and price are both negative. For a refund, negate only one.")
        is_refund = is_refund or money < 0
        amount = abs(money) * units if source == "price" else abs(money)
        tax = parse_magnitude(row.get("tax", ""), "tax", numbers)
        if source == "with_tax" and tax and (amount := amount - tax) < 0:
            raise ValueError("The tax is more than the line comes to.")
        is_net = source in ("total", "with_tax")
        discount = _parse_discount(row, amount, numbers, is_net=is_net)
        before = amount + (discount or 0) if is_net else amount
        amount = before - (discount or 0)
        price = parse_magnitude(row.get("price", ""), "price", numbers)
        if price is None and units and before / units < 10**9:
            price = round(before / units, 6)
    cost = parse_magnitude(row.get("cost", ""), "cost", numbers)
    cost = cost or (parse_magnitude(row.get("unit_cost", ""), "cost", numbers) or 0) * units or None
    if max(amount or 0, discount or 0, cost or 0) > _MAX_AMOUNT:
        raise ValueError(f"The line comes to more than the limit of {_MAX_AMOUNT:,}.")
    sign = -1 if is_refund else 1
    amount, discount, tax, cost = (
        None if each is None else round(sign * each, 6) + 0
        for each in (amount, discount, tax, cost)
    )
    return Figures(
        round(sign * units, 3) + 0, amount, None if is_refund else price, discount, tax, cost
    )


def classify_discount(name: str, quantity: str, figures: Figures) -> Figures:
    """Reclassify a negative line that is named as a discount: it is no refund.

    With a negative `quantity` as written, it is a credit, whatever it is called.
    """
    is_negative = figures.amount and figures.amount < 0
    if is_negative and is_discount(name) and not re.search("[-−–(]", quantity):
        return figures._replace(discount=-(figures.amount or _ZERO))
    return figures


def parse_magnitude(cell: str, name: str, numbers: NumberParser) -> Decimal | None:
    """An optional figure's absolute value, since tills disagree on its sign."""
    return None if cell.lower() in _BLANKS else abs(numbers.read(cell, name))


def _parse_discount(
    row: Cells, amount: Decimal, numbers: NumberParser, *, is_net: bool
) -> Decimal | None:
    if not {"discount", "percent_off"} & row.keys():
        return None
    cell = row.get("discount", "")
    if is_percent := bool(row.get("percent_off")) and not re.search("[1-9]", cell):
        cell = row["percent_off"]
    has_sign = cell.endswith("%")
    digits = type(cell)(cell[:-1].rstrip()) if has_sign else cell
    figure = parse_magnitude(digits, "discount", numbers) or _ZERO
    if has_sign or is_percent:
        share = figure if numbers.in_fractions and not has_sign else figure / 100
        if is_net:
            return round(amount * share / (1 - share), 2) if share < 1 else None
        figure = amount * share
    if figure > amount and not is_net:
        raise UnreadableCell("discount", cell, "is more than the line comes to.")
    return figure


def is_cancelled(row: Cells) -> bool:
    return (
        bool(row.get("cancelled_at"))
        or keyword(row.get("status", "")) in VOID_STATUSES
        or keyword(row.get("type", "")) in VOID_STATUSES
    )


class LineReader:
    def __init__(
        self,
        rows: Rows,
        dates: DateParser,
        numbers: NumberParser,
        zone: tzinfo,
        *,
        tax: TaxMode | None,
    ) -> None:
        self._rows, self._dates, self._numbers, self._zone = rows, dates, numbers, zone
        self._tax = tax
        self._fields = [name for name in _FIGURE_FIELDS if name in rows.plan.columns]
        # A file repeats most of its figures, and one copy of them is enough.
        self._figures = lru_cache(maxsize=2**15, typed=True)(self._parse_figures)
        self._last_day, self._last_time = date.min, _NEVER

    @property
    def latest(self) -> datetime | None:
        """The last moment in any date that was read. A bare day counts as its start."""
        if self._last_day == date.min:
            return None
        start = datetime.combine(self._last_day, time.min, self._zone).astimezone(UTC)
        return max(start, self._last_time)

    def mention(self, cell: str) -> None:
        """Counts a further date of a sale, such as that of its payment, towards `latest`."""
        if cell:
            with suppress(ValueError):
                self._moment({"date": cell})

    def read(self, line: int, row: Cells) -> Line | None:
        """Skips an unreadable row. A row that makes the file ambiguous raises `Undecided`."""
        try:
            if is_cancelled(row):
                raise ValueError("It is marked as cancelled.")
            found = self.parse(row)
        except ValueError as error:
            self.skip(line, row, error)
            return None
        except Invalid as error:
            raise Invalid(f"Line {line}: {error}") from None
        if row.get("price") and not self._rows.plan.is_confirmed:
            if row.get("order"):
                _check_total(line, found)
            if row.get("total"):
                _check_discount(line, found)
        if found.tax and self._rows.plan.format is LOYVERSE_SALES:
            self._rows.note(_tax_note(self._tax))
        return found

    def skip(self, line: int, row: Cells, error: ValueError, amount: Decimal | None = None) -> None:
        """Reports the row, with what its cells still tell."""
        day, order, location = None, "", ""
        with suppress(ValueError):
            day, _ = self._moment(row)
        with suppress(ValueError):
            order = clean_code(row.get("order", ""), "order number", ORDER_LENGTH)
        is_shifted = isinstance(error, ShiftedRow)
        if amount is None and not is_shifted:
            with suppress(ValueError, Invalid):
                self._numbers.check_currency(keyword(row.get("currency", "")).upper())
                amount = self._figures(*[row[field] for field in self._fields]).amount
        if day and not is_shifted:
            with suppress(ValueError):
                location = clean_text(row.get("location", ""), "location", LOCATION_LENGTH)
        elif not _ORDER_NUMBER.fullmatch(order):
            order = ""  # The row may have slipped, and the cell be a customer's.
        self._rows.skip(
            line,
            error,
            amount=amount,
            order="" if isinstance(error, TotalsRow) else order,
            day=day,
            location=location,
            is_cancelled=is_cancelled(row) and not is_shifted,
        )

    def _parse_figures(self, *cells: str) -> Figures:
        row = dict(zip(self._fields, cells, strict=True))
        figures = parse_figures(row, self._numbers)
        if self._rows.plan.format is LOYVERSE_SALES and self._tax == "included":
            return _without_tax(figures) if row.get("total") or "with_tax" not in row else figures
        return figures

    def _moment(self, row: Cells) -> Moment:
        zone = find_zone(row["zone"]) if row.get("zone") else None
        day, sold_at = self._dates.read(self._dates.join(row["date"], row.get("time", "")), zone)
        if zone and sold_at and _offsets_differ(sold_at.astimezone(zone), self._zone):
            self._rows.note(f"Times are in {zone}. Days are counted in the shop's {self._zone}.")
        if day > self._last_day:
            self._last_day = day
        if sold_at and sold_at > self._last_time:
            self._last_time = sold_at
        return day, sold_at

    def parse(self, row: Cells) -> Line:
        """Raises `ValueError` for an unreadable row, and `Invalid` for foreign money."""
        cell = row.get
        day, sold_at = self._moment(row)
        sku, name, category = clean_sku(cell("sku", "")), cell("name", ""), cell("category", "")
        if self._rows.plan.format is SQUARE_SALES:
            name = name or ("" if sku else "Custom Amount")
            category = "" if keyword(category) == "none" else category
        if not (sku or name):
            raise ValueError("It names no product.")
        if variant := cell("variant"):
            name = full_name(name, variant)
        figures = self._figures(*[row[field] for field in self._fields])
        if figures.amount is not None:
            self._numbers.check_currency(keyword(cell("currency", "")).upper())
        figures = classify_discount(name, cell("quantity", ""), figures)
        return Line(
            sku,
            clean_text(name, "name", NAME_LENGTH),
            clean_text(category, "category", CATEGORY_LENGTH),
            clean_code(cell("order", ""), "order number", ORDER_LENGTH),
            day,
            sold_at,
            *figures,
            clean_text(cell("location", ""), "location", LOCATION_LENGTH),
        )


def _without_tax(figures: Figures) -> Figures:
    if not (figures.tax and figures.amount):
        return figures
    if abs(figures.tax) > abs(figures.amount):
        raise ValueError("The tax is more than the line comes to.")
    return figures._replace(amount=figures.amount - figures.tax)


def _tax_note(tax: TaxMode | None) -> str:
    """Loyverse's Net sales hold a tax that is part of the prices, and not one added to them."""
    if tax is None:
        raise Undecided(
            "These sales have tax, and Loyverse's file does not say whether your prices include "
            "it. Do they? Revenue is always counted without tax.",
            "tax",
            [("included", "Prices include tax"), ("added", "Tax is added at the till")],
        )
    if tax == "included":
        return "Prices include tax, as you chose. It was taken off the till's net sales."
    return "Tax is added to prices, as you chose. Revenue is the till's net sales."


def read_lines(rows: Rows, reader: LineReader) -> list[Line]:
    _note_assumptions(rows)
    in_doubt = not (rows.plan.is_confirmed or rows.plan.format)
    if in_doubt:
        _check_name(rows.plan.layout.mapping)
    walk = rows.walk(NOTATION_PROGRESS, 1, reader.skip)
    lines = [found for line, row in walk if (found := reader.read(line, row))]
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
    """Detect a rate in place of money: it stays the same as amounts double, or exceeds them."""
    amounts = defaultdict[Decimal, set[Decimal]](set)
    for line in lines:
        if line.tax and line.amount and abs(line.tax) >= _MIN_TAX_RATE:
            amounts[abs(line.tax)].add(abs(line.amount))
    taxes = [tax for tax, own in amounts.items() if tax > max(own) or max(own) >= 2 * min(own)]
    if taxes and len(amounts) <= _MAX_TAX_RATES:
        raise Undecided(
            f"The tax {taxes[0].normalize():f} looks like a rate, and not like money. If it is a "
            "rate, leave that column out. Say which column holds what.",
            "mapping",
        )


def _offsets_differ(moment: datetime, zone: tzinfo) -> bool:
    return moment.utcoffset() != moment.astimezone(zone).utcoffset()


def _check_total(line: int, figures: Line) -> None:
    expected = (figures.price or 0) * figures.quantity
    if expected and figures.amount and figures.amount >= 2 * expected:
        raise Undecided(
            f"The total on line {line} is far more than quantity times price. If that column holds "
            "whole orders' totals, leave it out. Say which column holds what.",
            "mapping",
        )


def _check_discount(line: int, figures: Line) -> None:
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
    if not MONEY_FIELDS & mapping.keys():
        rows.note("The file has no price or total, so its revenue is unknown.")
    elif "tax" in mapping and not rows.plan.format:
        source = next(x for x in ("total", "with_tax", "gross", "price") if x in mapping)
        how = "include the tax, which was taken off" if source == "with_tax" else "be without tax"
        rows.note(f"The column {mapping[source]!r} was taken to {how}.")
