"""Shopify's orders, whose shipping, discount, tax and refund belong to no one item.

They become charge lines, so that an order's lines add up to its total, less tax and refunds.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal

from babel.numbers import get_currency_precision

from store_copilot.importing.line_figures import size_of
from store_copilot.importing.notation import SURVEYED
from store_copilot.importing.numbers import Numbers
from store_copilot.importing.records import Line
from store_copilot.importing.rows import Cells, Rows
from store_copilot.importing.sale_rows import LineReader

_COUNTED = 0.4  # The share of the work that is done once each order's rows are counted.
_SHARED = ("date", "status", "cancelled_at", "currency", "location")
_FIGURES = ("shipping", "tax", "total", "discount", "refund")
_ZERO = Decimal(0)

Order = Sequence[tuple[int, Cells]]


def read_orders(rows: Rows, reader: LineReader, numbers: Numbers, currency: str) -> list[Line]:
    # A file that was sorted has an order's rows apart. Counting them tells when one is whole.
    sizes = Counter(row.get("order") for _, row in rows.walk(SURVEYED, _COUNTED))
    waiting: dict[str | None, list[tuple[int, Cells]]] = defaultdict(list)
    digits = get_currency_precision(currency)
    lines = []
    for line, row in rows.walk(_COUNTED, 1):
        waiting[number := row.get("order")].append((line, row))
        if not number or len(waiting[number]) == sizes[number]:
            order = waiting.pop(number)
            try:
                goods = _goods(order, reader)
                lines += _with_charges(goods, _stated(order, numbers), digits, rows)
            except ValueError as error:
                for each, _ in order:
                    rows.skip(each, error)
    return lines


def _first(order: Order, name: str) -> str:
    return next((row[name] for _, row in order if row.get(name)), "")


def _goods(order: Order, reader: LineReader) -> list[Line]:
    shared = {name: _first(order, name) for name in _SHARED}
    if shared["cancelled_at"]:
        raise ValueError("It is marked as cancelled.")
    goods = {line: reader.read(line, row | shared) for line, row in order}
    if unread := [line for line, found in goods.items() if found is None]:
        # The order's figures would make up for the missing row, and again once it is mended.
        raise ValueError(f"Line {unread[0]} of the same order cannot be read.")
    return [found for found in goods.values() if found]


def _stated(order: Order, numbers: Numbers) -> dict[str, Decimal | None]:
    return {
        name: size_of(_first(order, f"order_{name}"), f"order's {name}", numbers)
        for name in _FIGURES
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
        lines = _taxed(lines, tax, digits, is_included=not added)
    if tax and not added:
        rows.note("Prices include tax. It was taken off an order's lines in proportion.")
    if refund:
        rows.note("The file gives a refund no date or item, so it counts on the day of its order.")
        returned = round(tax * min(refund / total, Decimal(1)), digits) if total else _ZERO
        line = charge._replace(name="Order refund", quantity=Decimal(-1), is_cumulative=True)
        lines.append(line._replace(amount=returned - refund, tax=-returned))
    return lines


def _taxed(lines: list[Line], tax: Decimal, digits: int, *, is_included: bool) -> list[Line]:
    """Shares the tax out by amount. The largest line takes what rounding leaves."""
    amounts = [line.amount or _ZERO for line in lines]
    whole = sum(amounts, _ZERO)
    shares = [round(tax * each / whole, digits) + 0 if whole else _ZERO for each in amounts]
    shares[amounts.index(max(amounts))] += tax - sum(shares)
    return [
        line._replace(tax=share, amount=amount - share if is_included else amount)
        for line, amount, share in zip(lines, amounts, shares, strict=True)
    ]
