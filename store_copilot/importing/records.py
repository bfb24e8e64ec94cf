"""What a shop's file says, as plain data."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from store_copilot.importing.options import Layout
from store_copilot.names import folded
from tenants.errors import Invalid

# A name that ends in one of these is a charge: "Card fee", but not "Postage Stamp Album".
_ENDINGS = re.compile(
    r"\b(?:postage|shipping|freight|fees?|surcharges?|charges|commission|discounts?|gratuity"
    r"|adjustments?|p ?& ?p)$"
)
# These also end the names of goods ("Baby Carriage", "PG Tips"), so few words may go with them.
_PHRASES = re.compile(
    r"(?:(?:standard|express|next|same|day|local|home|international|free|extra|bank|card|service"
    r"|bag|minimum|order|late|cash|postage|shipping|delivery|carriage|and|&) )*"
    r"(?:carriage|delivery|handling|packing|packaging|charge|costs?|tips?|rounding|vat|tax)"
    r"|manual(?: entry)?|custom amount|(?:adjust )?bad debt|(?:order )?refunds?"
)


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


@dataclass(frozen=True)
class ImportResult:
    """The total and the days are the file's, duplicates included, to compare with the till.

    In a catalogue, a row is imported if it changes something, and otherwise is a duplicate.
    """

    kind: str
    rows: int
    imported: int
    duplicates: int
    skipped: int
    net_total: Decimal | None = None
    start: date | None = None
    end: date | None = None
    new_products: int = 0
    new_charges: tuple[str, ...] = ()
    stock_counts: int = 0
    notes: tuple[str, ...] = ()
    skipped_rows: tuple[Skipped, ...] = ()
    batch_id: int | None = None  # None if nothing was recorded.

    def as_json(self, most_skipped: int | None = None) -> dict[str, Any]:
        fields = asdict(replace(self, skipped_rows=self.skipped_rows[:most_skipped]))
        del fields["batch_id"]
        return fields


def nothing_read(what: str, skipped: Sequence[Skipped]) -> Invalid:
    why = f" Line {skipped[0].line}: {skipped[0].reason}" if skipped else ""
    return Invalid(f"The file has no {what} that can be read.{why}")


def is_charge(name: str) -> bool:
    head = _head(name)
    return bool(_ENDINGS.search(head) or _PHRASES.fullmatch(head))


def is_discount(name: str) -> bool:
    return bool(re.search(r"\bdiscounts?$", _head(name)))


def _head(name: str) -> str:
    return re.split(r"[(:]| [-–] ", folded(name))[0].strip().replace("-", " ")
