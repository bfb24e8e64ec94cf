"""A row of a shop's database as a line of sale or a product, or `Invalid` with the reason."""

from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal
from functools import lru_cache
from sys import intern
from typing import Any

from store_copilot.connecting.fetching import Row
from store_copilot.importing.reading import Item, Line
from store_copilot.models import (
    CATEGORY_LENGTH,
    LOCATION_LENGTH,
    NAME_LENGTH,
    ORDER_LENGTH,
    SKU_LENGTH,
)
from store_copilot.names import one_line
from tenants.errors import Invalid

YEARS = range(1900, 2200)
_LARGEST = 10**9
_LONGEST_LEAD = 3650
_FIGURES = ("quantity", "price", "total", "discount", "tax", "cost")
_REFUNDS = {"refund", "return", "credit note"}
_VOID = {"cancelled", "canceled", "void", "voided"}


def moment_of(row: Row, zone: tzinfo) -> tuple[date, datetime | None]:
    """A time with no offset is the shop's own."""
    if not (text := row["date"]):
        raise Invalid("It has no date.")
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
        if (clock := row.get("time")) and moment.time() == time.min:
            moment = datetime.combine(moment, time.fromisoformat(clock), zone)
    except (ValueError, OverflowError):
        raise Invalid("Its date or time cannot be read.") from None
    if moment.year not in YEARS:
        raise Invalid(f"Its date is not between {YEARS[0]} and {YEARS[-1]}.")
    # In UTC, since in the hour that autumn repeats a local time equals no time of another zone.
    return moment.date(), moment.astimezone(UTC) if ":" in text or clock else None


def line_of(row: Row, day: date, sold_at: datetime | None, coin: Decimal) -> Line:
    """`coin` is what 1 in a column of money is worth. Any sign of a refund negates the line."""
    status = (row.get("status") or "").strip().lower()
    if status in _VOID or row.get("voided") == "true":
        raise Invalid("It is marked as cancelled.")
    sku, name = _product(row)
    cells = tuple((field, row[field]) for field in _FIGURES if field in row)
    return Line(
        sku,
        name,
        _text(row, "category", CATEGORY_LENGTH),
        _text(row, "order", ORDER_LENGTH),
        day,
        sold_at,
        **_figures(cells, coin, is_refund=status in _REFUNDS),
        location=_text(row, "location", LOCATION_LENGTH),
    )


def item_of(row: Row, coin: Decimal) -> Item:
    sku, name = _product(row)
    price, cost = _number(row, "price", coin), _number(row, "cost", coin)
    stock, level, lead = (_number(row, x) for x in ("stock", "reorder_level", "lead_days"))
    if any(figure and figure < 0 for figure in (price, cost, level, lead)):
        raise Invalid("Its price, cost, reorder level or lead time is negative.")
    if lead and lead > _LONGEST_LEAD:
        raise Invalid(f"Its lead time is over {_LONGEST_LEAD:,} days.")
    return Item(
        sku=sku,
        name=name,
        category=_text(row, "category", CATEGORY_LENGTH),
        price=price and round(price, 4),
        cost=cost and round(cost, 4),
        supplier=_text(row, "supplier", NAME_LENGTH),
        lead_days=None if lead is None else round(lead),
        stock=stock and round(max(stock, Decimal(0)), 3),  # A till may sell into the negative.
        reorder_level=None if level is None else round(level),
    )


@lru_cache(20_000)  # A shop's lines repeat their figures, and one copy of each is enough.
def _figures(
    cells: tuple[tuple[str, str | None], ...], coin: Decimal, *, is_refund: bool
) -> dict[str, Any]:
    row = dict(cells)
    quantity = _number(row, "quantity") if "quantity" in row else Decimal(1)
    if quantity is None:
        raise Invalid("It has no quantity.")
    price, total, discount, tax, cost = (
        _number(row, field, coin) for field in ("price", "total", "discount", "tax", "cost")
    )
    amount = _amount(row, quantity, price, total, discount)
    money = (price if total is None else total) or 0
    sign = -1 if quantity < 0 or money < 0 or is_refund else 1
    if price is None and amount and abs(quantity) * _LARGEST > amount:
        price = amount / abs(quantity)

    def signed(figure: Decimal | None) -> Decimal | None:
        if figure and abs(figure) >= _LARGEST * 1000:
            raise Invalid(f"It comes to more than the limit of {_LARGEST * 1000:,}.")
        return None if figure is None else round(sign * abs(figure), 6)

    return {
        "quantity": round(sign * abs(quantity), 3),
        "amount": signed(amount),
        "price": price if sign > 0 and (price or 0) >= 0 else None,
        "discount": signed(discount),
        "tax": signed(tax),
        "cost": signed(None if cost is None else cost * quantity),
    }


def _amount(
    row: Row,
    quantity: Decimal,
    price: Decimal | None,
    total: Decimal | None,
    discount: Decimal | None,
) -> Decimal | None:
    """Without its sign. A line's total wins over its price."""
    if total is not None:
        return abs(total)
    if price is None:
        if "price" in row or "total" in row:
            raise Invalid("It has no price or total.")
        return None
    if quantity < 0 and price < 0:
        raise Invalid("Its quantity and price are both negative.")
    amount = abs(price * quantity) - abs(discount or Decimal(0))
    if amount < 0:
        raise Invalid("Its discount is more than the line comes to.")
    return amount


def _product(row: Row) -> tuple[str, str]:
    sku, name = _text(row, "sku", SKU_LENGTH), _text(row, "name", NAME_LENGTH)
    if not (sku or name):
        raise Invalid("It names no product.")
    return sku, name


def _text(row: Row, field: str, limit: int) -> str:
    text = (row.get(field) or "").strip()
    if len(text) > limit:
        raise Invalid(f"Its {field} is longer than {limit} characters.")
    return intern(one_line(text, name=field, limit=limit)) if text else ""


def _number(row: Row, field: str, unit: Decimal = Decimal(1)) -> Decimal | None:
    if (text := row.get(field)) is None:
        return None
    number = Decimal(text) * unit
    if not number.is_finite() or abs(number) >= _LARGEST:
        raise Invalid(f"Its {field.replace('_', ' ')} is not a number under {_LARGEST:,}.")
    return number
