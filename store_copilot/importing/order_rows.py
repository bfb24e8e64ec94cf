"""Parses exports whose shipping, discount, tax and refund belong to an order, and to no one item.

Those become charge lines, so that an order's lines add up to its total, less tax and refunds.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal

from babel.numbers import get_currency_precision

from store_copilot.analytics.numbers import known_sum
from store_copilot.importing.notation import NumberParser
from store_copilot.importing.records import Line
from store_copilot.importing.rows import NOTATION_PROGRESS, Cells, Rows, ShiftedRow
from store_copilot.importing.sale_rows import LineReader, is_cancelled, parse_magnitude
from tenants.errors import Invalid

_COUNTED_PROGRESS = 0.4  # The progress once each order's rows are counted.
_ORDER_FIELDS = ("date", "status", "cancelled_at", "currency", "location")
_ORDER_FIGURES = ("shipping", "tax", "total", "discount", "refund", "shipping_discount")
_OTHER_DATES = ("paid_at", "shipped_at", "cancelled_at")
_ZERO = Decimal(0)

_OrderRows = Sequence[tuple[int, Cells]]


def read_orders(rows: Rows, reader: LineReader, numbers: NumberParser, currency: str) -> list[Line]:
    shifted: dict[str | None, int] = {}

    def skip(line: int, row: Cells, error: ValueError) -> None:
        reader.skip(line, row, error)
        if row.get("order") and isinstance(error, ShiftedRow):
            shifted.setdefault(row["order"], line)

    # A file that was sorted has an order's rows apart. Counting them tells when one is whole.
    counted = rows.walk(NOTATION_PROGRESS, _COUNTED_PROGRESS, skip)
    sizes = Counter(row.get("order") for _, row in counted)
    waiting: dict[str | None, list[tuple[int, Cells]]] = defaultdict(list)
    orders = _OrderReader(rows, reader, numbers, get_currency_precision(currency))
    lines = []
    for line, row in rows.walk(_COUNTED_PROGRESS, 1):
        waiting[number := row.get("order")].append((line, row))
        if not number or len(waiting[number]) == sizes[number]:
            lines += orders.read(waiting.pop(number), shifted.get(number))
    return lines


class _OrderReader:
    def __init__(self, rows: Rows, reader: LineReader, numbers: NumberParser, digits: int) -> None:
        self._rows, self._reader, self._numbers, self._digits = rows, reader, numbers, digits

    def read(self, order: _OrderRows, shifted_line: int | None) -> list[Line]:
        """An order is read whole, or skipped whole."""
        shared = {name: _first_filled(order, name) for name in _ORDER_FIELDS}
        order = [(line, row | shared) for line, row in order]
        for name in _OTHER_DATES:
            self._reader.mention(_first_filled(order, name))
        if is_cancelled(shared):
            self._skip(order, ValueError("It is marked as cancelled."))
            return []
        goods = {line: self._reader.read(line, row) for line, row in order}
        unread = next((line for line, found in goods.items() if found is None), shifted_line)
        try:
            if unread:
                # The order's figures would make up for the missing row.
                raise ValueError(f"Line {unread} of the same order cannot be read.")
            stated = _order_figures(order, self._numbers)
            found = [each for each in goods.values() if each]
            return _with_charges(found, stated, self._digits, self._rows.note)
        except ValueError as error:
            for line, row in order:
                self._reader.skip(line, row, error)
            return []

    def _skip(self, order: _OrderRows, error: ValueError) -> None:
        """The first row carries the charges, so that the amounts add up to the order's."""
        amounts: dict[int, Decimal | None] = {}
        with suppress(ValueError, Invalid):
            goods = [self._reader.parse(row) for _, row in order]
            stated = _order_figures(order, self._numbers)
            lines = _with_charges(goods, stated, self._digits, lambda sentence: None)
            amounts = {line: each.amount for (line, _), each in zip(order, lines, strict=False)}
            charges = (each.amount for each in lines[len(goods) :])
            amounts[order[0][0]] = known_sum(lines[0].amount, *charges)
        for line, row in order:
            self._reader.skip(line, row, error, amounts.get(line))


def _first_filled(order: _OrderRows, name: str) -> str:
    return next((row[name] for _, row in order if row.get(name)), "")


def _order_figures(order: _OrderRows, numbers: NumberParser) -> dict[str, Decimal | None]:
    """Each stands on one of the order's rows, with 0 or nothing on the others, or on them all."""
    figures = {}
    for name in _ORDER_FIGURES:
        cells = dict.fromkeys(cell for _, row in order if (cell := row.get(f"order_{name}")))
        found = [parse_magnitude(x, f"order's {name.replace('_', ' ')}", numbers) for x in cells]
        figures[name] = next(filter(None, found), found[0] if found else None)
    return figures


def _with_charges(
    goods: list[Line], stated: dict[str, Decimal | None], digits: int, note: Callable[[str], None]
) -> list[Line]:
    if any(line.amount is None for line in goods):
        return goods
    shipping, tax, discount, refund = (
        stated[name] or _ZERO for name in ("shipping", "tax", "discount", "refund")
    )
    shipping = max(shipping - (stated["shipping_discount"] or _ZERO), _ZERO)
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
        note("Where an order's total is not the sum of its parts, an adjustment evens it.")
        lines.append(charge._replace(name="Order adjustment", amount=rest))
    if stated["tax"] is not None:
        lines = _allocate_tax(lines, tax, digits, is_included=not added)
    if tax and not added:
        note("Prices include tax. It was taken off an order's lines in proportion.")
    if refund:
        note("The file gives a refund no date or item, so it counts on the day of its order.")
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
