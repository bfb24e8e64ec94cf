"""Works out a sale line's quantity and money from whichever columns its file has."""

import re
from decimal import Decimal
from typing import NamedTuple

from store_copilot.importing.cells import Unreadable, keyword
from store_copilot.importing.charges import is_discount
from store_copilot.importing.numbers import Numbers
from store_copilot.importing.proposal import MONEY
from store_copilot.importing.rows import Cells

FIGURE_FIELDS = (
    *sorted(MONEY),
    *("quantity", "discount", "percent_off", "tax", "unit_cost", "cost", "type", "status"),
)
VOID = {"cancelled", "canceled", "void", "voided"}
_REFUNDS = {"refund", "refunds", "partial refund", "return", "returns", "credit note"}
_REFUND_TYPES = {*_REFUNDS, "refunded", "returned"}  # As a status, these may mark the sale itself.
_NOTHING = {"", "-", "–", "—", "n/a", "na", "none", "null"}
_LARGEST_AMOUNT = 10**12
_ZERO = Decimal(0)


class Figures(NamedTuple):
    quantity: Decimal
    amount: Decimal | None
    price: Decimal | None
    discount: Decimal | None
    tax: Decimal | None
    cost: Decimal | None


def figures_of(row: Cells, numbers: Numbers) -> Figures:
    """Any sign of a refund negates every figure, and leaves the price unknown."""
    quantity = numbers.read(row["quantity"], "quantity") if "quantity" in row else Decimal(1)
    units = abs(quantity)
    is_refund = quantity < 0 or keyword(row.get("type", "")) in _REFUND_TYPES
    is_refund = is_refund or keyword(row.get("status", "")) in _REFUNDS
    amount = price = discount = tax = None
    if MONEY & row.keys():
        source = next((x for x in ("total", "with_tax", "gross") if row.get(x)), "price")
        money = numbers.read(row.get(source, ""), "price" if source == "price" else "total")
        if source == "price" and quantity < 0 and money < 0:
            raise ValueError("Quantity and price are both negative. For a refund, negate only one.")
        is_refund = is_refund or money < 0
        amount = abs(money) * units if source == "price" else abs(money)
        tax = size_of(row.get("tax", ""), "tax", numbers)
        if source == "with_tax" and tax and (amount := amount - tax) < 0:
            raise ValueError("The tax is more than the line comes to.")
        is_net = source in ("total", "with_tax")
        discount = _discount(row, amount, numbers, is_net=is_net)
        before = amount + (discount or 0) if is_net else amount
        amount = before - (discount or 0)
        price = size_of(row.get("price", ""), "price", numbers)
        if price is None and units and before / units < 10**9:
            price = round(before / units, 6)
    cost = size_of(row.get("cost", ""), "cost", numbers)
    cost = cost or (size_of(row.get("unit_cost", ""), "cost", numbers) or 0) * units or None
    if max(amount or 0, discount or 0, cost or 0) > _LARGEST_AMOUNT:
        raise ValueError(f"The line comes to more than the limit of {_LARGEST_AMOUNT:,}.")
    sign = -1 if is_refund else 1
    amount, discount, tax, cost = (
        None if each is None else round(sign * each, 6) + 0
        for each in (amount, discount, tax, cost)
    )
    return Figures(
        round(sign * units, 3) + 0, amount, None if is_refund else price, discount, tax, cost
    )


def as_named(name: str, quantity: str, figures: Figures) -> Figures:
    """A line of its own that takes a discount off is negative too, but is no refund.

    With a negative `quantity` as written, it is a credit, whatever it is called.
    """
    is_negative = figures.amount and figures.amount < 0
    if is_negative and is_discount(name) and not re.search("[-−–(]", quantity):
        return figures._replace(discount=-(figures.amount or _ZERO))
    return figures


def size_of(cell: str, name: str, numbers: Numbers) -> Decimal | None:
    """A figure that may be left out, without the sign that tills disagree on."""
    return None if cell.lower() in _NOTHING else abs(numbers.read(cell, name))


def _discount(row: Cells, amount: Decimal, numbers: Numbers, *, is_net: bool) -> Decimal | None:
    if not {"discount", "percent_off"} & row.keys():
        return None
    cell = row.get("discount", "")
    if is_percent := bool(row.get("percent_off")) and not re.search("[1-9]", cell):
        cell = row["percent_off"]
    has_sign = cell.endswith("%")
    digits = type(cell)(cell[:-1].rstrip()) if has_sign else cell
    figure = size_of(digits, "discount", numbers) or _ZERO
    if has_sign or is_percent:
        share = figure if numbers.in_fractions and not has_sign else figure / 100
        if is_net:
            return round(amount * share / (1 - share), 2) if share < 1 else None
        figure = amount * share
    if figure > amount and not is_net:
        raise Unreadable("discount", cell, "is more than the line comes to.")
    return figure
