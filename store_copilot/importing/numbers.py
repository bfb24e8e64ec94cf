"""Numbers as tills and spreadsheets write them. One file has one decimal mark."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from babel import UnknownLocaleError
from babel.numbers import get_currency_symbol, is_currency

from store_copilot.importing.cells import Typed, Unreadable
from store_copilot.importing.choices import Inconsistent, Mark, Undecided
from tenants.errors import Invalid

__all__ = ["Mark", "Numbers", "mark_of"]

_PARTS = re.compile(r"(\D*?)([.,]?\d(?:[\d.,'’\s]*\d)?)([eE][-+]?\d\d?)?(\D*)")
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}})(?:{1}\d+)?"
_FORMS: dict[Mark, re.Pattern[str]] = {
    "point": re.compile(_GROUPED.format(r"[,'’\s]", r"\.")),
    "comma": re.compile(_GROUPED.format(r"[.'’\s]", ",")),
}
_ANSWERS = {"point": "A point, as in 1,234.50", "comma": "A comma, as in 1.234,50"}
_FOREIGN = re.compile("[A-Z]{0,3}[$£€¥₹]")
# Not grams or ounces, which are seldom the unit that the price is for.
_MEASURES = {"kg", "lb", "lbs", "pc", "pcs", "x"}
_UNITS = {"quantity": _MEASURES, "stock": _MEASURES, "lead time": {"d", "day", "days"}}
_LARGEST = 10**9


class Numbers:
    def __init__(self, mark: Mark, currency: str) -> None:
        self._mark = mark
        self._currency = currency
        self._symbols = _symbols(currency)
        self.read = lru_cache(maxsize=2**14, typed=True)(self._read)

    def check_currency(self, symbol: str) -> None:
        """Raises `Invalid` for foreign money, and `ValueError` for what is no currency at all."""
        if symbol.casefold() in self._symbols:
            return
        if not (_FOREIGN.fullmatch(symbol) or is_currency(symbol.upper())):
            raise Unreadable("currency", symbol, "is not known.")
        raise Invalid(f"The money is in {symbol!r}, but the shop's is {self._currency}.")

    def _read(self, text: str, name: str) -> Decimal:
        """Raises `ValueError` for a cell that is no number, and `Invalid` for foreign money."""
        if not text:
            raise ValueError(f"The {name} is empty.")
        parts = _PARTS.fullmatch(text) if len(text) < 50 else None
        number = parts and _value(parts[2], "point" if isinstance(text, Typed) else self._mark)
        if parts is None or number is None:
            raise Unreadable(name, text, "is not a number.")
        number = number.scaleb(int(parts[3][1:])) if parts[3] else number
        around = parts[1] + parts[4]
        symbol = re.sub(r"[-−–+()\s']", "", around)
        if _FOREIGN.fullmatch(symbol):
            self.check_currency(symbol)
        elif symbol.casefold() not in self._symbols | _UNITS.get(name, set()):
            raise Unreadable(name, text, "is not a number.")
        if number > _LARGEST:
            raise Unreadable(name, text, f"is over the limit of {_LARGEST:,}.")
        return -number if re.search(r"[-−–]|\(.*\)", around) else number


def _value(digits: str, mark: Mark) -> Decimal | None:
    if not _FORMS[mark].fullmatch(digits):
        return None
    whole, _, fraction = digits.partition("." if mark == "point" else ",")
    return Decimal(re.sub(r"\D", "", whole) + f".{fraction}")


def mark_of(cells: Mapping[str, int]) -> Mark:
    """The mark that these cells, each with its line, leave possible. Raises `Undecided`."""
    proof: dict[Mark, str] = {}
    doubt = None
    for text, line in cells.items():
        if len(text) < 50 and (parts := _PARTS.fullmatch(text)):
            point, comma = _value(parts[2], "point"), _value(parts[2], "comma")
            where = f"{parts[2]!r} on line {line}"
            if point != comma and None in (point, comma):
                proof.setdefault("point" if comma is None else "comma", where)
            elif point != comma:
                doubt = doubt or f"{where} can be {point} or {comma}"
    advice, answers = "Choose the decimal mark.", list(_ANSWERS.items())
    if len(proof) > 1:
        message = f"The file has both {proof['point']} and {proof['comma']}. {advice}"
        raise Inconsistent(message, "decimal", answers)
    if doubt and not proof:
        raise Undecided(f"{doubt}. {advice}", "decimal", answers)
    return next(iter(proof), "point")


def _symbols(currency: str) -> set[str]:
    """How the currency is written abroad and at home, such as "CA$" and "$"."""
    symbols = {"", currency, get_currency_symbol(currency, "en")}
    with suppress(UnknownLocaleError):  # A code begins with its country's, where it has one.
        symbols.add(get_currency_symbol(currency, f"und_{currency[:2]}"))
    return {each.casefold() for symbol in symbols for each in (symbol, re.sub("[A-Z]", "", symbol))}
