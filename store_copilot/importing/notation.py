"""Parses dates, times and numbers as tills and spreadsheets write them.

One file has one order of day and month, and one decimal mark. The mark matters only for
ambiguous numbers, such as 1,250.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from babel import UnknownLocaleError
from babel.numbers import get_currency_symbol, is_currency
from dateutil import parser, tz

from store_copilot.analytics.windows import FIRST_DAY, LAST_DAY, format_day
from store_copilot.importing.columns import normalize_heading
from store_copilot.importing.records import DateOrder, DecimalMark, Inconsistent, Undecided
from store_copilot.importing.tables import NumericCell, UnreadableCell
from tenants.errors import Invalid

Moment = tuple[date, datetime | None]  # The shop's day, and the time if the file gives one.

DATE_ORDER_LABELS: dict[DateOrder, str] = {
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
}
_NUMERIC_DATE = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d.*")
_DAY_AND_CLOCK = re.compile(r"([^:]+?),? (\d\d?:\d\d)(?::(\d\d))?( ?[ap]m|)", re.IGNORECASE)
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?AM)$", re.IGNORECASE)
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")  # The years 1982 to 2091.
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_DEFAULT_MOMENTS = datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1)  # noqa: DTZ001

# Most of Rails' names are the last part of an IANA name, as "London" is. These are the rest.
_RAILS_ZONES = {
    "Africa/Algiers": "West Central Africa",
    "Africa/Johannesburg": "Pretoria",
    "America/Chicago": "Central Time (US & Canada)",
    "America/Denver": "Mountain Time (US & Canada)",
    "America/Edmonton": "Alberta",
    "America/Guatemala": "Central America",
    "America/Guyana": "Georgetown",
    "America/Halifax": "Atlantic Time (Canada)",
    "America/Indiana/Indianapolis": "Indiana (East)",
    "America/Juneau": "Alaska",
    "America/Lima": "Quito",
    "America/Los_Angeles": "Pacific Time (US & Canada)",
    "America/Mexico_City": "Guadalajara",
    "America/New_York": "Eastern Time (US & Canada)",
    "America/Nuuk": "Greenland",
    "America/Phoenix": "Arizona",
    "America/Regina": "Saskatchewan",
    "America/Sao_Paulo": "Brasilia",
    "America/St_Johns": "Newfoundland",
    "America/Vancouver": "Pacific Time (Canada)",
    "Asia/Almaty": "Astana",
    "Asia/Bangkok": "Hanoi",
    "Asia/Colombo": "Sri Jayawardenepura",
    "Asia/Karachi": "Islamabad",
    "Asia/Kolkata": "Chennai, Mumbai, New Delhi",
    "Asia/Muscat": "Abu Dhabi",
    "Asia/Shanghai": "Beijing",
    "Asia/Tokyo": "Osaka, Sapporo",
    "Asia/Yekaterinburg": "Ekaterinburg",
    "Atlantic/Cape_Verde": "Cape Verde Is.",
    "Atlantic/South_Georgia": "Mid-Atlantic",
    "Etc/GMT+12": "International Date Line West",
    "Europe/London": "Edinburgh",
    "Europe/Moscow": "St. Petersburg",
    "Europe/Zurich": "Bern",
    "Pacific/Apia": "Samoa",
    "Pacific/Auckland": "Wellington",
    "Pacific/Chatham": "Chatham Is.",
    "Pacific/Fakaofo": "Tokelau Is.",
    "Pacific/Guadalcanal": "Solomon Is.",
    "Pacific/Honolulu": "Hawaii",
    "Pacific/Majuro": "Marshall Is.",
    "Pacific/Midway": "Midway Island",
    "Pacific/Noumea": "New Caledonia",
    "Pacific/Pago_Pago": "American Samoa",
    "Pacific/Tongatapu": "Nuku'alofa",
}

_NUMBER_PARTS = re.compile(r"(\D*?)([.,]?\d(?:[\d.,'’\s]*\d)?)([eE][-+]?\d\d?)?(\D*)")
_GROUPED_DIGITS = r"(?:\d*|[1-9]\d{{0,2}}(?:{0}\d{{2,3}})*{0}\d{{3}})(?:{1}\d+)?"
_DIGITS_BY_MARK: dict[DecimalMark, re.Pattern[str]] = {
    "point": re.compile(_GROUPED_DIGITS.format(r"[,'’\s]", r"\.")),
    "comma": re.compile(_GROUPED_DIGITS.format(r"[.'’\s]", ",")),
}
_MARK_LABELS = {"point": "A point, as in 1,234.50", "comma": "A comma, as in 1.234,50"}
_CURRENCY_SYMBOL = re.compile("[A-Z]{0,3}[$£€¥₹]")
# Not grams or ounces, which are seldom the unit that the price is for.
_MEASURES = {"kg", "lb", "lbs", "pc", "pcs", "x"}
_UNITS = {"quantity": _MEASURES, "stock": _MEASURES, "lead time": {"d", "day", "days"}}
_MAX_NUMBER = 10**9


class DateParser:
    def __init__(self, cells: Mapping[str, int], order: DateOrder, zone: tzinfo) -> None:
        self._order, self._zone = order, zone
        # Some programs write every plain day with a time of 00:00.
        self._is_timed = any(":" in cell and not _MIDNIGHT.search(cell) for cell in cells)
        self._is_timed |= any(is_serial(cell) and not cell.isdigit() for cell in cells)
        self._days: dict[date, date] = {}  # One copy of each is enough.
        self._day = lru_cache(maxsize=2**12)(self._parse)
        self.read = lru_cache(maxsize=2**12)(self._read)

    def _read(self, text: str, zone: tzinfo | None = None) -> Moment:
        """A time with no offset is in `zone`, or else the shop's. Raises `ValueError`."""
        if not text:
            raise ValueError("The date is empty.")
        try:
            # dateutil is slow, and a file has far fewer days and minutes than moments.
            if parts := _DAY_AND_CLOCK.fullmatch(text):
                clock = _parse_clock(parts[2] + parts[4]).replace(second=int(parts[3] or 0))
                moment, has_time = datetime.combine(self._day(parts[1])[0], clock), True
            else:
                moment, has_time = self._parse(text)
        except (ValueError, ArithmeticError):
            fault = "cannot be read. Write it as 2025-12-31 or 31 Dec 2025."
            raise UnreadableCell("date", text, fault) from None
        if not FIRST_DAY <= moment.date() <= LAST_DAY:
            raise UnreadableCell("date", text, "is out of range.")
        if not has_time:
            return self._days.setdefault(moment.date(), moment.date()), None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=zone or self._zone)
        day = moment.astimezone(self._zone).date()
        return self._days.setdefault(day, day), moment.astimezone(UTC)

    def join(self, day: str, clock: str) -> str:
        """A row's date and time cells as one text."""
        if is_serial(day):
            day = str(_from_serial(day)).removesuffix(" 00:00:00")
        if clock or not self._is_timed:
            day = _MIDNIGHT.sub("", day) if ":" in day else day
        if not day or not clock or ":" in day:
            return day
        return f"{day} {_clock_text(clock)}"

    def _parse(self, text: str) -> tuple[datetime, bool]:
        if found := _NUMERIC_DATE.search(text):
            day = _date_in_order(found, self._order)
            if day is None:
                raise ValueError
            text = text.replace(found[0], day.isoformat(), 1)
        # A bare number, of which dateutil would make some date.
        if len(text) > 60 or re.match(r"(\d{1,7}|\d{9,13})([.,]\d+)?($| \d\d?:)", text):
            raise ValueError
        text = re.sub(r"(?<=\d\d-\d\d-\d\d \d\d)\.(?=\d\d$)", ":", text)
        with suppress(ValueError):
            iso = re.sub(r" (?=[+-]\d\d:?\d\d$)", "", text)
            return datetime.fromisoformat(iso), len(text) > len("2025-12-31")
        # dateutil takes "GMT+1" for an hour behind, and fills in whatever the text lacks.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)
        one, other = (
            parser.parse(text, default=each, tzinfos=self._tzinfo_for) for each in _DEFAULT_MOMENTS
        )
        if one.date() != other.date():
            raise ValueError
        one.utcoffset()  # Raises for an offset of a day or more.
        return one, one == other

    def _tzinfo_for(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return tz.tzoffset(name, offset)
        year = datetime.now(UTC).year
        own = {datetime(year, month, 1, tzinfo=self._zone).tzname() for month in (1, 7)}
        if name and name not in own:
            raise ValueError
        return self._zone if name else None


def is_serial(cell: str) -> bool:
    """Whether it is a spreadsheet's serial date, such as 45658."""
    return bool(_SERIAL.fullmatch(cell))


def _from_serial(days: str) -> datetime:
    return _SERIAL_ZERO + timedelta(seconds=round(float(days.replace(",", ".")) * 86400))


def _clock_text(cell: str) -> str:
    """A spreadsheet writes a part of a day, or puts a day of its own first. People write 9h15."""
    if re.fullmatch(r"0[.,]\d+", cell) and (
        isinstance(cell, NumericCell) or len(cell) != len("0.15")
    ):
        return str(_from_serial(cell).time())
    text = re.sub(r"^(\d\d?)[.h]?(\d\d)(?=$| ?[aApP])", r"\1:\2", cell)
    if found := _CLOCK.search(re.sub(r"^(\d\d?)(?= ?[aApP])", r"\1:00", text)):
        return found[0]
    raise UnreadableCell("time", cell, "cannot be read. Write it as 17:30.")


@lru_cache(maxsize=2**12)
def _parse_clock(text: str) -> time:
    return parser.parse(text).time()


def _date_in_order(found: re.Match[str], order: DateOrder) -> date | None:
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    pattern = "%Y %m %d" if len(parts["y"]) == 4 else "%y %m %d"
    try:
        return datetime.strptime("{y} {m} {d}".format(**parts), pattern).date()  # noqa: DTZ007
    except ValueError:
        return None


def detect_date_order(cells: Mapping[str, int]) -> DateOrder:
    """The order that these cells, each with its line, leave possible. Raises `Undecided`."""
    orders = every = list(DATE_ORDER_LABELS)
    readings: dict[str, tuple[int, dict[DateOrder, date]]] = {}
    for text, line in cells.items():
        if (found := _NUMERIC_DATE.search(text)) and found[0] not in readings:
            # A short year comes first only with hyphens, as in ISO dates.
            tried = every if found[2] == "-" else every[:2]
            valid = {order: day for order in tried if (day := _date_in_order(found, order))}
            readings[found[0]] = line, valid
    for text, (line, valid) in readings.items():
        if valid and not (orders := [order for order in orders if order in valid]):
            raise Inconsistent(
                f"{text} on line {line} is in another order than earlier dates. Choose the order.",
                "date_order",
                [(order, label.capitalize()) for order, label in DATE_ORDER_LABELS.items()],
            )
    for text, (line, valid) in readings.items():
        if len(days := sorted({valid[order] for order in orders if valid})) > 1:
            options = " or ".join(map(format_day, days))
            raise Undecided(
                f"The date {text} on line {line} can be {options}. Choose the order.",
                "date_order",
                [
                    (x, f"{DATE_ORDER_LABELS[x].capitalize()}: {format_day(valid[x])}")
                    for x in orders
                ],
            )
    return orders[0]


@lru_cache(maxsize=256)
def find_zone(name: str) -> ZoneInfo:
    """By its IANA name, its city, or its name in Rails."""
    if key := _zone_keys().get(normalize_heading(name)):
        return ZoneInfo(key)
    raise UnreadableCell("time zone", name, "is not known.")


@cache
def _zone_keys() -> dict[str, str]:
    # With its sign dropped, "GMT+1" could not be told from "GMT-1".
    keys = sorted(key for key in available_timezones() if not any(map(str.isdigit, key)))
    cities = {normalize_heading(key.rpartition("/")[2]): key for key in keys if key.count("/")}
    rails = {
        normalize_heading(name): key
        for key, names in _RAILS_ZONES.items()
        for name in names.split(", ")
    }
    return cities | {normalize_heading(key): key for key in keys if "/" in key} | rails


class NumberParser:
    def __init__(self, mark: DecimalMark, currency: str, *, in_fractions: bool = False) -> None:
        self.in_fractions = in_fractions  # The column of percentages has 0.1 for 10%.
        self._mark = mark
        self._currency = currency
        self._symbols = _currency_symbols(currency)
        self.read = lru_cache(maxsize=2**14, typed=True)(self._read)

    def check_currency(self, symbol: str) -> None:
        """Raises `Invalid` for foreign money, and `ValueError` for what is no currency at all."""
        if symbol.casefold() in self._symbols:
            return
        if not (_CURRENCY_SYMBOL.fullmatch(symbol) or is_currency(symbol.upper())):
            raise UnreadableCell("currency", symbol, "is not known.")
        raise Invalid(f"The money is in {symbol!r}, but the shop's is {self._currency}.")

    def _read(self, text: str, name: str) -> Decimal:
        """Raises `ValueError` for a cell that is no number, and `Invalid` for foreign money."""
        if not text:
            raise ValueError(f"The {name} is empty.")
        parts = _NUMBER_PARTS.fullmatch(text) if len(text) < 50 else None
        if parts is None or not (values := _values_by_mark(parts[2])):
            raise UnreadableCell(name, text, "is not a number.")
        mark = "point" if isinstance(text, NumericCell) else self._mark
        number = values[mark] if mark in values else next(iter(values.values()))
        number = number.scaleb(int(parts[3][1:])) if parts[3] else number
        around = parts[1] + parts[4]
        symbol = re.sub(r"[-−–+()\s']", "", around)
        if _CURRENCY_SYMBOL.fullmatch(symbol):
            self.check_currency(symbol)
        elif symbol.casefold() not in self._symbols | _UNITS.get(name, set()):
            raise UnreadableCell(name, text, "is not a number.")
        if number > _MAX_NUMBER:
            raise UnreadableCell(name, text, f"is over the limit of {_MAX_NUMBER:,}.")
        return -number if re.search(r"[-−–]|\(.*\)", around) else number


def _values_by_mark(digits: str) -> dict[DecimalMark, Decimal]:
    """What the digits come to under each mark that they can have."""
    values = {}
    for mark, form in _DIGITS_BY_MARK.items():
        if form.fullmatch(digits):
            whole, _, fraction = digits.partition("." if mark == "point" else ",")
            values[mark] = Decimal(re.sub(r"\D", "", whole) + f".{fraction}")
    return values


def detect_decimal_mark(cells: Mapping[str, int]) -> DecimalMark:
    """The mark that these cells, each with its line, leave possible. Raises `Undecided`."""
    proof: dict[DecimalMark, str] = {}
    doubt = None
    for text, line in cells.items():
        if len(text) < 50 and (parts := _NUMBER_PARTS.fullmatch(text)):
            values, where = _values_by_mark(parts[2]), f"{parts[2]!r} on line {line}"
            if len(values) == 1:
                proof.setdefault(next(iter(values)), where)
            elif len(set(values.values())) == 2:
                doubt = doubt or f"{where} can be {values['point']} or {values['comma']}"
    advice, answers = "Choose the decimal mark.", list(_MARK_LABELS.items())
    if doubt and len(proof) > 1:
        message = f"The file has both {proof['point']} and {proof['comma']}, so {doubt}. {advice}"
        raise Inconsistent(message, "decimal", answers)
    if doubt and not proof:
        raise Undecided(f"{doubt}. {advice}", "decimal", answers)
    return next(iter(proof), "point")


def _currency_symbols(currency: str) -> set[str]:
    """How the currency is written abroad and at home, such as "CA$" and "$"."""
    symbols = {"", currency, get_currency_symbol(currency, "en")}
    with suppress(UnknownLocaleError):  # A code begins with its country's, where it has one.
        symbols.add(get_currency_symbol(currency, f"und_{currency[:2]}"))
    return {each.casefold() for symbol in symbols for each in (symbol, re.sub("[A-Z]", "", symbol))}
