"""Numbers as tills and spreadsheets write them. One file has one decimal mark."""

import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Literal

from babel import UnknownLocaleError
from babel.numbers import get_currency_symbol

from tenants.errors import Invalid

Mark = Literal["point", "comma"]

_PARTS = re.compile(r"(\D*?)([.,]?\d(?:[\d.,'’\s]*\d)?)([eE][-+]?\d\d?)?(\D*)")
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}})(?:{1}\d+)?"
_FORMS: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(_GROUPED.format(r"[,'’\s]", r"\.")),
    "comma": re.compile(_GROUPED.format(r"[.'’\s]", ",")),
}
_LARGEST = 10**9


class Numbers:
    def __init__(self, cells: Iterable[tuple[int, str]], mark: Mark | None, currency: str) -> None:
        """With no `mark`, the file's own cells, each with its line, must settle it."""
        self._mark = mark or _mark_of(cells)
        self._currency = currency
        self._symbols = _symbols(currency)
        self._read: dict[str, Decimal] = {}

    def read(self, text: str, name: str) -> Decimal:
        """Raises `ValueError` for a cell that is no number, and `Invalid` for foreign money."""
        if text not in self._read:
            self._read[text] = self._parse(text, name)
        return self._read[text]

    def check_currency(self, symbol: str) -> None:
        if symbol.casefold() not in self._symbols:
            raise Invalid(f"The money is in {symbol[:20]!r}, but the shop's is {self._currency}.")

    def _parse(self, text: str, name: str) -> Decimal:
        if not text:
            raise ValueError(f"The {name} is empty.")
        parts = _PARTS.fullmatch(text) if len(text) < 50 else None
        number = parts and _value(parts[2], self._mark)
        if parts is None or number is None:
            raise ValueError(f"The {name} {text[:50]!r} is not a number.")
        number = number.scaleb(int(parts[3][1:])) if parts[3] else number
        around = parts[1] + parts[4]
        symbol = re.sub(r"[-−–+()\s']", "", around)
        if re.search("[$£€¥₹]", symbol):
            self.check_currency(symbol)
        elif symbol.casefold() not in self._symbols:
            raise ValueError(f"The {name} {text!r} is not a number.")
        if number > _LARGEST:
            raise ValueError(f"The {name} {text!r} is over the limit of {_LARGEST:,}.")
        return -number if re.search(r"[-−–]|\(.*\)", around) else number


def _value(digits: str, mark: Mark) -> Decimal | None:
    if not _FORMS[mark].fullmatch(digits):
        return None
    whole, _, fraction = digits.partition("." if mark == "point" else ",")
    return Decimal(re.sub(r"\D", "", whole) + f".{fraction}")


def _mark_of(cells: Iterable[tuple[int, str]]) -> Mark:
    proof: dict[Mark, str] = {}
    doubt, seen = None, set()
    for line, text in cells:
        if text in seen or len(text) >= 50:
            continue
        seen.add(text)
        if parts := _PARTS.fullmatch(text):
            point, comma = _value(parts[2], "point"), _value(parts[2], "comma")
            if point != comma and None in (point, comma):
                proof.setdefault("point" if comma is None else "comma", f"{text!r} on line {line}")
            elif point != comma:
                doubt = doubt or f"{text!r} on line {line} can be {point} or {comma}"
    advice = "Give the decimal mark with --decimal point or --decimal comma."
    if len(proof) > 1:
        raise Invalid(f"The file has both {proof['point']} and {proof['comma']}. {advice}")
    if doubt and not proof:
        raise Invalid(f"{doubt}. {advice}")
    return next(iter(proof), "point")


def _symbols(currency: str) -> set[str]:
    """How the currency is written abroad and at home, such as "CA$" and "$"."""
    symbols = {"", currency, get_currency_symbol(currency, "en")}
    with suppress(UnknownLocaleError):  # A code begins with its country's, where it has one.
        symbols.add(get_currency_symbol(currency, f"und_{currency[:2]}"))
    return {each.casefold() for symbol in symbols for each in (symbol, re.sub("[A-Z]", "", symbol))}
