"""Numbers as tills and spreadsheets write them. The decimal mark settles only such as 1,250."""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

from babel import UnknownLocaleError
from babel.numbers import get_currency_symbol, is_currency

from store_copilot.importing.options import Inconsistent, Mark, Undecided
from store_copilot.importing.tables import Typed, Unreadable
from tenants.errors import Invalid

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
    def __init__(self, mark: Mark, currency: str, *, in_fractions: bool = False) -> None:
        self.in_fractions = in_fractions  # The column of percentages has 0.1 for 10%.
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
        if parts is None or not (values := _values(parts[2])):
            raise Unreadable(name, text, "is not a number.")
        mark = "point" if isinstance(text, Typed) else self._mark
        number = values[mark] if mark in values else next(iter(values.values()))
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


def _values(digits: str) -> dict[Mark, Decimal]:
    """What the digits come to under each mark that they can have."""
    values = {}
    for mark, form in _FORMS.items():
        if form.fullmatch(digits):
            whole, _, fraction = digits.partition("." if mark == "point" else ",")
            values[mark] = Decimal(re.sub(r"\D", "", whole) + f".{fraction}")
    return values


def mark_of(cells: Mapping[str, int]) -> Mark:
    """The mark that these cells, each with its line, leave possible. Raises `Undecided`."""
    proof: dict[Mark, str] = {}
    doubt = None
    for text, line in cells.items():
        if len(text) < 50 and (parts := _PARTS.fullmatch(text)):
            values, where = _values(parts[2]), f"{parts[2]!r} on line {line}"
            if len(values) == 1:
                proof.setdefault(next(iter(values)), where)
            elif len(set(values.values())) == 2:
                doubt = doubt or f"{where} can be {values['point']} or {values['comma']}"
    advice, answers = "Choose the decimal mark.", list(_ANSWERS.items())
    if doubt and len(proof) > 1:
        message = f"The file has both {proof['point']} and {proof['comma']}, so {doubt}. {advice}"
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
