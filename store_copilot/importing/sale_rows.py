"""Parses a file's rows into sale lines, and Shopify's orders into lines and charges."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from babel.numbers import get_currency_precision

from store_copilot.importing.columns import LOYVERSE_SALES, SQUARE_SALES
from store_copilot.importing.mapping import MONEY_FIELDS
from store_copilot.importing.notation import DateParser, NumberParser, find_zone
from store_copilot.importing.records import Line, Undecided, is_discount
from store_copilot.importing.rows import NOTATION_PROGRESS, Cells, Rows
from store_copilot.importing.tables import (
    UnreadableCell,
    clean_code,
    clean_sku,
    clean_text,
    full_name,
    keyword,
)
from store_copilot.models import CATEGORY_LENGTH, LOCATION_LENGTH, NAME_LENGTH, ORDER_LENGTH
from tenants.errors import Invalid

_FIGURE_FIELDS = (
    *sorted(MONEY_FIELDS),
    *("quantity", "discount", "percent_off", "tax", "unit_cost", "cost", "type", "status"),
)
VOID_STATUSES = {"cancelled", "canceled", "void", "voided"}
_REFUNDS = {"refund", "refunds", "partial refund", "return", "returns", "credit note"}
_REFUND_TYPES = {*_REFUNDS, "refunded", "returned"}  # As a status, these may mark the sale itself.
_BLANKS = {"", "-", "–", "—", "n/a", "na", "none", "null"}
_MAX_AMOUNT = 10**12
_ZERO = Decimal(0)

# A tax column may hold rates if it has so few values of at least this size.
_MIN_TAX_RATE = 2
_MAX_TAX_RATES = 5

# For Shopify's orders.
_COUNTED_PROGRESS = 0.4  # The progress once each order's rows are counted.
_ORDER_FIELDS = ("date", "status", "cancelled_at", "currency", "location")
_ORDER_FIGURES = ("shipping", "tax", "total", "discount", "refund")

_OrderRows = Sequence[tuple[int, Cells]]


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
        tax = _parse_magnitude(row.get("tax", ""), "tax", numbers)
        if source == "with_tax" and tax and (amount := amount - tax) < 0:
            raise ValueError("The tax is more than the line comes to.")
        is_net = source in ("total", "with_tax")
        discount = _parse_discount(row, amount, numbers, is_net=is_net)
        before = amount + (discount or 0) if is_net else amount
        amount = before - (discount or 0)
        price = _parse_magnitude(row.get("price", ""), "price", numbers)
        if price is None and units and before / units < 10**9:
            price = round(before / units, 6)
    cost = _parse_magnitude(row.get("cost", ""), "cost", numbers)
    cost = (
        cost or (_parse_magnitude(row.get("unit_cost", ""), "cost", numbers) or 0) * units or None
    )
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


def _parse_magnitude(cell: str, name: str, numbers: NumberParser) -> Decimal | None:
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
    figure = _parse_magnitude(digits, "discount", numbers) or _ZERO
    if has_sign or is_percent:
        share = figure if numbers.in_fractions and not has_sign else figure / 100
        if is_net:
            return round(amount * share / (1 - share), 2) if share < 1 else None
        figure = amount * share
    if figure > amount and not is_net:
        raise UnreadableCell("discount", cell, "is more than the line comes to.")
    return figure


class LineReader:
    def __init__(self, rows: Rows, dates: DateParser, numbers: NumberParser, zone: tzinfo) -> None:
        self._rows, self._dates, self._numbers, self._zone = rows, dates, numbers, zone
        self._fields = [name for name in _FIGURE_FIELDS if name in rows.plan.columns]
        # A file repeats most of its figures, and one copy of them is enough.
        self._figures = lru_cache(maxsize=2**15, typed=True)(self._parse_figures)

    def read(self, line: int, row: Cells) -> Line | None:
        """Skips an unreadable row. A row that makes the file ambiguous raises `Undecided`."""
        try:
            return self._line(line, row)
        except ValueError as error:
            self._rows.skip(line, error)
            return None
        except Undecided:
            raise
        except Invalid as error:
            raise Invalid(f"Line {line}: {error}") from None

    def _parse_figures(self, *cells: str) -> Figures:
        return parse_figures(dict(zip(self._fields, cells, strict=True)), self._numbers)

    def _line(self, line: int, row: Cells) -> Line:
        cell = row.get
        if (
            keyword(cell("status", "")) in VOID_STATUSES
            or keyword(cell("type", "")) in VOID_STATUSES
        ):
            raise ValueError("It is marked as cancelled.")
        zone = find_zone(row["zone"]) if cell("zone") else None
        day, sold_at = self._dates.read(self._dates.join(row["date"], cell("time", "")), zone)
        if zone and sold_at and _offsets_differ(sold_at.astimezone(zone), self._zone):
            self._rows.note(f"Times are in {zone}. Days are counted in the shop's {self._zone}.")
        sku, name, category = clean_sku(cell("sku", "")), cell("name", ""), cell("category", "")
        if self._rows.plan.format is SQUARE_SALES:
            name = name or ("" if sku else "Custom Amount")
            category = "" if keyword(category) == "none" else category
        if not (sku or name):
            raise ValueError("It names no product.")
        if variant := cell("variant"):
            name = full_name(name, variant)
        self._numbers.check_currency(keyword(cell("currency", "")).upper())
        figures = self._figures(*[row[field] for field in self._fields])
        figures = classify_discount(name, cell("quantity", ""), figures)
        if cell("order") and cell("price") and not self._rows.plan.is_confirmed:
            _check_total(line, figures)
        if cell("total") and cell("price") and not self._rows.plan.is_confirmed:
            _check_discount(line, figures)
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


def read_lines(rows: Rows, reader: LineReader) -> list[Line]:
    _note_assumptions(rows)
    in_doubt = not (rows.plan.is_confirmed or rows.plan.format)
    if in_doubt:
        _check_name(rows.plan.layout.mapping)
    lines = [
        found for line, row in rows.walk(NOTATION_PROGRESS, 1) if (found := reader.read(line, row))
    ]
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
    if not MONEY_FIELDS & mapping.keys():
        rows.note("The file has no price or total, so its revenue is unknown.")
    elif "tax" in mapping and rows.plan.format is LOYVERSE_SALES:
        rows.note("Revenue is the till's net sales, with any tax that is part of the prices.")
    elif "tax" in mapping and not rows.plan.format:
        source = next(x for x in ("total", "with_tax", "gross", "price") if x in mapping)
        how = "include the tax, which was taken off" if source == "with_tax" else "be without tax"
        rows.note(f"The column {mapping[source]!r} was taken to {how}.")


def read_shopify_orders(
    rows: Rows, reader: LineReader, numbers: NumberParser, currency: str
) -> list[Line]:
    """Shopify's orders, whose shipping, discount, tax and refund belong to no one item.

    They become charge lines, so that an order's lines add up to its total, less tax and refunds.
    """
    # A file that was sorted has an order's rows apart. Counting them tells when one is whole.
    sizes = Counter(row.get("order") for _, row in rows.walk(NOTATION_PROGRESS, _COUNTED_PROGRESS))
    waiting: dict[str | None, list[tuple[int, Cells]]] = defaultdict(list)
    digits = get_currency_precision(currency)
    lines = []
    for line, row in rows.walk(_COUNTED_PROGRESS, 1):
        waiting[number := row.get("order")].append((line, row))
        if not number or len(waiting[number]) == sizes[number]:
            order = waiting.pop(number)
            try:
                goods = _read_goods(order, reader)
                lines += _with_charges(goods, _order_figures(order, numbers), digits, rows)
            except ValueError as error:
                for each, _ in order:
                    rows.skip(each, error)
    return lines


def _first_filled(order: _OrderRows, name: str) -> str:
    return next((row[name] for _, row in order if row.get(name)), "")


def _read_goods(order: _OrderRows, reader: LineReader) -> list[Line]:
    shared = {name: _first_filled(order, name) for name in _ORDER_FIELDS}
    if shared["cancelled_at"]:
        raise ValueError("It is marked as cancelled.")
    goods = {line: reader.read(line, row | shared) for line, row in order}
    if unread := [line for line, found in goods.items() if found is None]:
        # The order's figures would make up for the missing row, and again once it is mended.
        raise ValueError(f"Line {unread[0]} of the same order cannot be read.")
    return [found for found in goods.values() if found]


def _order_figures(order: _OrderRows, numbers: NumberParser) -> dict[str, Decimal | None]:
    return {
        name: _parse_magnitude(_first_filled(order, f"order_{name}"), f"order's {name}", numbers)
        for name in _ORDER_FIGURES
    }


def _with_charges(
    goods: list[Line], stated: dict[str, Decimal | None], digits: int, rows: Rows
) -> list[Line]:
    if any(line.amount is None for line in goods):
        return goods
    shipping, tax, discount, refund = (
        stated[name] or _ZERO for name in ("shipping", "tax", "discount", "refund")
    )
    base = sum((line.amount or _ZERO for line in goods), shipping)
    on_lines = sum((line.discount or _ZERO for line in goods), _ZERO)
    # The file says neither whether the order's discount repeats those of its lines, nor whether
    # prices include tax. The reading that comes closest to the order's total is the right one.
    discounts = [discount - on_lines, discount] if discount >= on_lines else [discount]
    readings = [(off, added) for added in (tax, _ZERO) for off in discounts]
    total = base - discounts[0] + tax if stated["total"] is None else stated["total"]
    discount, added = min(readings, key=lambda x: abs(base - x[0] + x[1] - total))
    rest = total - (base - discount + added)
    charge = goods[0]._replace(
        sku="", category="", quantity=Decimal(1), price=None, discount=None, cost=None
    )
    lines = list(goods)
    if shipping:
        lines.append(charge._replace(name="Shipping", amount=shipping))
    if discount:
        lines.append(charge._replace(name="Order discount", amount=-discount, discount=discount))
    if rest:
        rows.note("Where an order's total is not the sum of its parts, an adjustment evens it.")
        lines.append(charge._replace(name="Order adjustment", amount=rest))
    if stated["tax"] is not None:
        lines = _allocate_tax(lines, tax, digits, is_included=not added)
    if tax and not added:
        rows.note("Prices include tax. It was taken off an order's lines in proportion.")
    if refund:
        rows.note("The file gives a refund no date or item, so it counts on the day of its order.")
        returned = round(tax * min(refund / total, Decimal(1)), digits) if total else _ZERO
        line = charge._replace(name="Order refund", quantity=Decimal(-1), is_cumulative=True)
        lines.append(line._replace(amount=returned - refund, tax=-returned))
    return lines


def _allocate_tax(lines: list[Line], tax: Decimal, digits: int, *, is_included: bool) -> list[Line]:
    """Shares the tax out by amount. The largest line takes what rounding leaves."""
    amounts = [line.amount or _ZERO for line in lines]
    whole = sum(amounts, _ZERO)
    shares = [round(tax * each / whole, digits) + 0 if whole else _ZERO for each in amounts]
    shares[amounts.index(max(amounts))] += tax - sum(shares)
    return [
        line._replace(tax=share, amount=amount - share if is_included else amount)
        for line, amount, share in zip(lines, amounts, shares, strict=True)
    ]
