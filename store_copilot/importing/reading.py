"""What a shop's file says, as plain data. It knows no database."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from decimal import Decimal
from hashlib import sha256
from typing import Literal, NamedTuple

from store_copilot.importing.columns import columns_of, known_headings
from store_copilot.importing.reader import Skipped, read_sales
from store_copilot.importing.table import read_table
from tenants.errors import Invalid

__all__ = [
    "FIELDS",
    "Choices",
    "Item",
    "Layout",
    "Line",
    "Reading",
    "Skipped",
    "Undecided",
    "read_file",
]

Kind = Literal["sales", "catalogue"]

FIELDS: dict[Kind, dict[str, str]] = {
    "sales": {
        "date": "Date",
        "time": "Time",
        "order": "Order or receipt number",
        "sku": "SKU",
        "name": "Product name",
        "category": "Category",
        "quantity": "Quantity",
        "price": "Price of one",
        "total": "Line total, after discount",
        "gross": "Line total, before discount",
        "discount": "Discount",
    },
    "catalogue": {
        "sku": "SKU",
        "name": "Product name",
        "category": "Category",
        "price": "Price of one",
        "cost": "Cost of one",
        "supplier": "Supplier",
        "lead_days": "Lead time in days",
        "stock": "Stock",
        "reorder_level": "Reorder level",
    },
}


@dataclass(frozen=True)
class Choices:
    """The owner's answers. None leaves a matter to the file."""

    encoding: str = "utf-8"
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    kind: Kind | None = None
    mapping: Mapping[str, str] | None = None  # Field to heading. A field left out is not read.


@dataclass(frozen=True)
class Layout:
    kind: Kind
    format: str  # Such as "Square item sales". Empty for any other file.
    header: tuple[str, ...]
    header_key: str
    mapping: dict[str, str]
    sheets: tuple[str, ...] = ()


class Undecided(Invalid):
    """The file can be read in several ways. `option` is the field of `Choices` that settles it."""

    def __init__(
        self,
        message: str,
        option: str,
        answers: Sequence[tuple[str, str]] = (),
        layout: Layout | None = None,
    ) -> None:
        super().__init__(message)
        self.option = option
        self.answers = list(answers)
        self.layout = layout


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


@dataclass(frozen=True)
class Reading:
    layout: Layout
    lines: list[Line]
    items: list[Item]
    skipped: list[Skipped]
    notes: list[str]


def read_file(
    content: bytes,
    *,
    name: str,
    zone: tzinfo,
    currency: str,
    choices: Choices = Choices(),
    remembered: Callable[[str], Choices | None] = lambda header_key: None,
    progress: Callable[[float], None] = lambda share: None,
) -> Reading:
    header, _ = read_table(
        content,
        encoding=choices.encoding,
        header_score=lambda cells: known_headings(cells, currency),
    )
    mapping = {field: header[at] for field, at in columns_of(header, currency).items()}
    key = sha256("\n".join(header).encode()).hexdigest()
    lines, skipped = read_sales(
        content,
        zone=zone,
        currency=currency,
        encoding=choices.encoding,
        date_order=choices.date_order,
        decimal=choices.decimal,
    )
    progress(1.0)
    layout = Layout("sales", "", tuple(header), key, mapping)
    return Reading(layout, [Line(*line) for line in lines], [], skipped, [])
