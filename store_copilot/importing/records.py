"""What a shop's file says, as plain data."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from store_copilot.importing.options import Layout


class Line(NamedTuple):
    """`amount`, `discount`, `tax` and `cost` are the whole line's, and negative in a refund."""

    sku: str
    name: str
    category: str
    order: str
    day: date
    sold_at: datetime | None
    quantity: Decimal
    amount: Decimal | None
    price: Decimal | None
    discount: Decimal | None = None
    tax: Decimal | None = None
    cost: Decimal | None = None
    location: str = ""
    is_cumulative: bool = False  # A refund that includes all earlier ones of its order.


class Item(NamedTuple):
    """None or "" is unknown."""

    sku: str
    name: str
    category: str = ""
    price: Decimal | None = None
    cost: Decimal | None = None
    supplier: str = ""
    lead_days: int | None = None
    stock: Decimal | None = None
    reorder_level: int | None = None


@dataclass(frozen=True, order=True, slots=True)
class Skipped:
    line: int
    reason: str


@dataclass(frozen=True)
class Reading:
    layout: Layout
    lines: list[Line]
    items: list[Item]
    skipped: list[Skipped]
    notes: list[str]
