"""The plain data of an import: the owner's choices and a file's parsed rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple, get_args

from store_copilot.importing.columns import FIELDS, Kind
from store_copilot.names import folded
from tenants.errors import Invalid
from tenants.text import storable

DateOrder = Literal["dmy", "mdy", "ymd"]
DecimalMark = Literal["point", "comma"]
TaxMode = Literal["included", "added"]
Overlap = Literal["replace", "keep", "add", "mirror"]

ALLOWED_CHOICES = {
    "date_order": get_args(DateOrder),
    "decimal": get_args(DecimalMark),
    "kind": get_args(Kind),
    "tax": get_args(TaxMode),
    "overlap": get_args(Overlap),
}
_OPTIONS = ("encoding", "sheet", *ALLOWED_CHOICES)
_MAX_CHOICE_LENGTH = 500

# A name that ends in one of these is a charge: "Card fee", but not "Postage Stamp Album".
_CHARGE_ENDINGS = re.compile(
    r"\b(?:postage|shipping|freight|fees?|surcharges?|charges|commission|discounts?|gratuity"
    r"|adjustments?|p ?& ?p)$"
)
# These also end the names of goods ("Baby Carriage", "PG Tips"), so few words may go with them.
_CHARGE_PHRASES = re.compile(
    r"(?:(?:standard|express|next|same|day|local|home|international|free|extra|bank|card|service"
    r"|bag|minimum|order|late|cash|postage|shipping|delivery|carriage|and|&) )*"
    r"(?:carriage|delivery|handling|packing|packaging|charge|costs?|tips?|rounding|vat|tax)"
    r"|manual(?: entry)?|custom amount|(?:adjust )?bad debt|(?:order )?refunds?"
)


@dataclass(frozen=True)
class Choices:
    """The owner's answers. What is None is detected from the file."""

    encoding: str = "utf-8"
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    sheet: str | None = None
    kind: Kind | None = None
    mapping: Mapping[str, str] | None = None  # Field to heading. A field left out is not read.
    tax: TaxMode | None = None  # Whether prices include tax, for a till that does not say.
    overlap: Overlap | None = None  # Which is right, where the file and the record differ.


@dataclass(frozen=True)
class Layout:
    """What was detected of a file's columns."""

    kind: Kind
    format: str  # Such as "Square item sales". Empty for any other file.
    header: tuple[str, ...]
    header_key: str
    mapping: dict[str, str]
    sheets: tuple[str, ...] = ()


class Undecided(Invalid):
    """The file is ambiguous. `option` is the field of `Choices` that resolves it."""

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


class Inconsistent(Undecided):
    """The file contradicts itself, so an answer given for another file does not settle it."""


def check_choices(choices: Choices) -> None:
    for name, given, allowed in (
        ("date order", choices.date_order, get_args(DateOrder)),
        ("decimal mark", choices.decimal, get_args(DecimalMark)),
        ("kind", choices.kind, get_args(Kind)),
        ("tax", choices.tax, get_args(TaxMode)),
        ("overlap", choices.overlap, get_args(Overlap)),
    ):
        if given and given not in allowed:
            raise Invalid(f"The {name} must be {' or '.join(allowed)}, not {given!r}.")
    mapping = choices.mapping or {}
    if not isinstance(mapping, Mapping) or not all(isinstance(x, str) for x in mapping.values()):
        raise Invalid("The mapping must give one heading for each field.")


def parse_choices(given: Mapping[str, Any], pairs: Iterable[str] = ()) -> dict[str, Any]:
    """Validated choices from a form or a command. Each of `pairs` is FIELD=HEADING."""
    choices: dict[str, Any] = {name: given[name] for name in _OPTIONS if given.get(name)}
    for name, value in choices.items():
        if name in ALLOWED_CHOICES and value not in ALLOWED_CHOICES[name]:
            raise Invalid(f"{name}: Choose one of {', '.join(ALLOWED_CHOICES[name])}.")
        _check_text(name, value)
    known = dict.fromkeys(field for fields in FIELDS.values() for field in fields)
    for pair in pairs:
        _check_text("map", pair)
        field, _, heading = pair.partition("=")
        if field not in known or not heading:
            raise Invalid(f"map: Write FIELD=HEADING, not {pair!r}. Fields: {', '.join(known)}.")
        if choices.setdefault("mapping", {}).setdefault(field, heading) != heading:
            raise Invalid(f"map: The field {field} is given twice.")
    return choices


def _check_text(name: str, text: str) -> None:
    if len(text) > _MAX_CHOICE_LENGTH or text != storable(text):
        raise Invalid(f"{name}: It must be plain text of {_MAX_CHOICE_LENGTH} characters at most.")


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
    """A catalogue row. None or "" is unknown.

    A sync stores a hash of its `repr`, so the name of the class and its fields must not change.
    """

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
class SkippedRow:
    """A row of sales also has the other fields, as far as its cells can be read."""

    line: int
    reason: str
    amount: Decimal | None = None  # What it would have added to the total.
    order: str = ""
    day: date | None = None
    location: str = ""
    is_cancelled: bool = False


@dataclass(frozen=True)
class ParsedFile:
    """A parsed file. It has either `lines` or `items`."""

    layout: Layout
    lines: list[Line]
    items: list[Item]
    skipped: list[SkippedRow]
    notes: list[str]
    # The last moment that a file of sales mentions, so it was exported no earlier.
    latest: datetime | None = None


def nothing_readable_error(what: str, skipped: Sequence[SkippedRow]) -> Invalid:
    why = f" Line {skipped[0].line}: {skipped[0].reason}" if skipped else ""
    return Invalid(f"The file has no {what} that can be read.{why}")


def is_charge(name: str) -> bool:
    """Whether the name is that of postage, a fee or the like, and not of goods."""
    head = _name_head(name)
    return bool(_CHARGE_ENDINGS.search(head) or _CHARGE_PHRASES.fullmatch(head))


def is_discount(name: str) -> bool:
    return bool(re.search(r"\bdiscounts?$", _name_head(name)))


def _name_head(name: str) -> str:
    return re.split(r"[(:]| [-–] ", folded(name))[0].strip().replace("-", " ")
