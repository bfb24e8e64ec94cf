"""A plain sales CSV as lines of sale. It knows no database."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from decimal import Decimal
from functools import partial
from typing import NamedTuple
from unicodedata import normalize

from store_copilot.importing.columns import Cells, columns_of, known_headings
from store_copilot.importing.dates import Dates, Order
from store_copilot.importing.numbers import Mark, Numbers
from store_copilot.importing.table import read_table
from store_copilot.models import CATEGORY_LENGTH, NAME_LENGTH, ORDER_LENGTH, SKU_LENGTH
from store_copilot.names import one_line
from tenants.errors import Invalid

_TOTALS = re.compile(r"(?:grand |sub ?)?(?:totals?|sum)\b", re.IGNORECASE)
_ROUNDED_CODE = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_REFUNDS = {"refund", "return", "credit note"}
_VOID = {"cancelled", "canceled", "void", "voided"}
_LARGEST_AMOUNT = 10**12


class Line(NamedTuple):
    sku: str
    name: str
    category: str
    order: str
    day: date
    sold_at: datetime | None
    quantity: Decimal
    amount: Decimal
    price: Decimal | None


@dataclass(frozen=True, order=True)
class Skipped:
    line: int
    reason: str


def read_sales(
    content: bytes,
    *,
    zone: tzinfo,
    currency: str,
    encoding: str = "utf-8",
    date_order: Order | None = None,
    decimal: Mark | None = None,
) -> tuple[list[Line], list[Skipped]]:
    """A row that cannot be read is skipped. A file that could be misread raises `Invalid`."""
    skipped: list[Skipped] = []
    rows = list(_cells(content, encoding, currency, skipped))
    dates = Dates(((line, row.date) for line, row in rows), date_order, zone)
    figures = (
        (line, cell)
        for line, row in rows
        for cell in (row.quantity, row.price, row.total, row.gross, row.discount)
        if cell
    )
    numbers = Numbers(figures, decimal, currency)
    lines = []
    for number, row in rows:
        try:
            lines.append(_line(row, dates, numbers))
        except ValueError as error:
            skipped.append(Skipped(number, str(error)))
        except Invalid as error:
            raise Invalid(f"Line {number}: {error}") from None
    return lines, sorted(skipped)


def _cells(
    content: bytes, encoding: str, currency: str, skipped: list[Skipped]
) -> Iterator[tuple[int, Cells]]:
    score = partial(known_headings, currency=currency)
    header, rows = read_table(content, encoding=encoding, header_score=score)
    columns = columns_of(header, currency)
    positions = [columns.get(field) for field in Cells._fields]
    figures = [at for field, at in columns.items() if field not in ("sku", "name", "category")]
    shared: dict[str, str] = {}  # A file repeats most of its cells, and one copy is enough.
    for line, cells in rows:
        if any(cells[len(header) :]):
            reason = f"It has {len(cells)} cells, and the header has {len(header)}."
            skipped.append(Skipped(line, reason))
            continue
        cells += [""] * (len(header) - len(cells))
        for at in figures:  # Such as full-width digits.
            cells[at] = normalize("NFKC", cells[at])
        when = cells[columns["date"]]
        is_total = _TOTALS.match(when or next(filter(None, cells)))
        if not is_total and cells[: len(header)] != header:
            picked = (
                at if at is None else shared.setdefault(cells[at], cells[at]) for at in positions
            )
            yield line, Cells._make(picked)


def _line(row: Cells, dates: Dates, numbers: Numbers) -> Line:
    if (row.status or "").lower() in _VOID or (row.kind or "").lower() in _VOID:
        raise ValueError("It is marked as cancelled.")
    is_apart = row.date and row.time and ":" not in row.date
    day, sold_at = dates.read(f"{row.date} {row.time}" if is_apart else row.date)
    if not (row.sku or row.name):
        raise ValueError("It names no product.")
    if row.sku and _ROUNDED_CODE.fullmatch(row.sku):
        raise ValueError(f"A spreadsheet has rounded the SKU to {row.sku}. Export it as text.")
    numbers.check_currency(row.currency or "")
    quantity, amount, price = _figures(row, numbers)
    return Line(
        _text(row.sku, "SKU", SKU_LENGTH),
        _text(row.name, "name", NAME_LENGTH),
        _text(row.category, "category", CATEGORY_LENGTH),
        _text(row.order, "order number", ORDER_LENGTH),
        day,
        sold_at,
        quantity,
        amount,
        price,
    )


def _figures(row: Cells, numbers: Numbers) -> tuple[Decimal, Decimal, Decimal | None]:
    """Quantity, net amount and unit price. Any sign of a refund negates the first two."""
    quantity = Decimal(1) if row.quantity is None else numbers.read(row.quantity, "quantity")
    stated = row.total or row.gross
    price = numbers.read(row.price or "", "price") if row.price or not stated else None
    money = numbers.read(stated, "total") if stated else price or Decimal(0)
    if not stated and quantity < 0 and money < 0:
        raise ValueError("Quantity and price are both negative. For a refund, negate only one.")
    amount = abs(money if stated else money * quantity)
    if stated and row.order and price and quantity and amount >= 2 * abs(price * quantity):
        raise Invalid(
            f"The total {stated!r} is far more than quantity times price. If that column holds "
            "whole orders' totals, remove it. If it is right, remove the price column."
        )
    if not row.total:
        amount -= _discount(row, amount, numbers)
    if amount > _LARGEST_AMOUNT:
        raise ValueError(f"The line comes to more than the limit of {_LARGEST_AMOUNT:,}.")
    if price is None and quantity and amount / abs(quantity) < 10**9:
        price = amount / abs(quantity)
    if quantity < 0 or money < 0 or (row.kind or "").lower() in _REFUNDS:
        quantity, amount, price = -abs(quantity), -amount, None
    return round(quantity, 3), round(amount, 6), price


def _discount(row: Cells, amount: Decimal, numbers: Numbers) -> Decimal:
    text = row.discount or row.percent_off or "0"
    figure = abs(numbers.read(text.removesuffix("%"), "discount"))
    discount = figure if row.discount and not text.endswith("%") else amount * figure / 100
    if discount > amount:
        raise ValueError(f"The discount {text!r} is more than the line comes to.")
    return discount


def _text(cell: str | None, name: str, limit: int) -> str:
    try:
        return one_line(cell, name=name, limit=limit) if cell else ""
    except Invalid as error:
        raise ValueError(str(error)) from None
