"""How a file is to be read: what was found in it, what is in doubt, and what the owner said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from tenants.errors import Invalid

Kind = Literal["sales", "catalogue"]
Order = Literal["dmy", "mdy", "ymd"]
Mark = Literal["point", "comma"]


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
