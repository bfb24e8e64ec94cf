"""How a file is to be read: what was found in it, what is in doubt, and what the owner said."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from store_copilot.importing.columns import FIELDS, Kind
from tenants.errors import Invalid
from tenants.text import storable

Order = Literal["dmy", "mdy", "ymd"]
Mark = Literal["point", "comma"]

ALLOWED = {"date_order": get_args(Order), "decimal": get_args(Mark), "kind": get_args(Kind)}
_OPTIONS = ("encoding", "sheet", *ALLOWED)
_MAX_CHOICE_LENGTH = 500


@dataclass(frozen=True)
class Choices:
    """The owner's answers. None leaves a matter to the file."""

    encoding: str = "utf-8"
    date_order: Order | None = None
    decimal: Mark | None = None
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


class Inconsistent(Undecided):
    """The file contradicts itself, so an answer given for another file does not settle it."""


def check_choices(choices: Choices) -> None:
    for name, given, allowed in (
        ("date order", choices.date_order, get_args(Order)),
        ("decimal mark", choices.decimal, get_args(Mark)),
        ("kind", choices.kind, get_args(Kind)),
    ):
        if given and given not in allowed:
            raise Invalid(f"The {name} must be {' or '.join(allowed)}, not {given!r}.")
    mapping = choices.mapping or {}
    if not isinstance(mapping, Mapping) or not all(isinstance(x, str) for x in mapping.values()):
        raise Invalid("The mapping must give one heading for each field.")


def checked_choices(given: Mapping[str, Any], pairs: Iterable[str] = ()) -> dict[str, Any]:
    """The options that have a value. Each of `pairs` is FIELD=HEADING."""
    choices: dict[str, Any] = {name: given[name] for name in _OPTIONS if given.get(name)}
    for name, value in choices.items():
        if name in ALLOWED and value not in ALLOWED[name]:
            raise Invalid(f"{name}: Choose one of {', '.join(ALLOWED[name])}.")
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
