"""A row of a shop's database as a line of sale or a product, or `Invalid` with the reason."""

from datetime import UTC, date, datetime, time, tzinfo
from decimal import Decimal
from functools import lru_cache
from sys import intern

from store_copilot.importing.cells import Typed, keyword
from store_copilot.importing.line_figures import VOID, Figures, as_named, figures_of
from store_copilot.importing.numbers import Numbers
from store_copilot.importing.records import Item, Line
from store_copilot.models import (
    CATEGORY_LENGTH,
    LOCATION_LENGTH,
    NAME_LENGTH,
    ORDER_LENGTH,
    SKU_LENGTH,
)
from store_copilot.names import one_line
from store_copilot.sync.fetching import Row
from tenants.errors import Invalid

YEARS = range(1900, 2200)
_LARGEST = 10**9
_LONGEST_LEAD = 365
_FIGURES = ("quantity", "price", "total", "discount", "tax", "cost")
_NUMBERS = Numbers("point", "XXX")  # A database's numbers name no currency.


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
    """`coin` is what 1 in a column of money is worth."""
    status = keyword((row.get("status") or "").strip())
    if status in VOID or row.get("voided") == "true":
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
        *as_named(name, str(row.get("quantity")), _figures(cells, coin, status)),
        _text(row, "location", LOCATION_LENGTH),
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
        cost=round(cost, 4) if cost else None,  # A till writes 0 for a cost that it lacks.
        supplier=_text(row, "supplier", NAME_LENGTH),
        lead_days=None if lead is None else round(lead),
        stock=stock and round(max(stock, Decimal(0)), 3),  # A till may sell into the negative.
        reorder_level=None if level is None else round(level),
    )


@lru_cache(20_000)  # A shop's lines repeat their figures, and one copy of each is enough.
def _figures(cells: tuple[tuple[str, str | None], ...], coin: Decimal, status: str) -> Figures:
    """By the rules of a file, so that a sale which comes both ways has the same figures."""
    row = dict(cells)
    if "quantity" in row and row["quantity"] is None:
        raise Invalid("It has no quantity.")
    if row.keys() & {"price", "total"} and not (row.get("price") or row.get("total")):
        raise Invalid("It has no price or total.")
    texts = {"status": status}
    for field in row:
        number = _number(row, field, Decimal(1) if field == "quantity" else coin)
        text = "" if number is None else Typed(f"{round(number, 12):f}")
        texts["unit_cost" if field == "cost" else field] = text
    try:
        return figures_of(texts, _NUMBERS)
    except ValueError as error:
        raise Invalid(str(error)) from None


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
