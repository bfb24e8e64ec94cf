"""Dates as tills and spreadsheets write them. One file has one order of day and month."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser, tz

from store_copilot.analytics.windows import FIRST_DAY, LAST_DAY, format_day
from store_copilot.importing.columns import plain
from store_copilot.importing.options import Inconsistent, Order, Undecided
from store_copilot.importing.tables import Typed, Unreadable

Moment = tuple[date, datetime | None]  # The shop's day, and the time if the file gives one.

ORDERS: dict[Order, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NUMERIC = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(r"(?<![\d:])\d\d?:\d\d.*")
_DAY_AND_CLOCK = re.compile(r"([^:]+?),? (\d\d?:\d\d)(?::(\d\d))?( ?[ap]m|)", re.IGNORECASE)
_MIDNIGHT = re.compile(r"[ T](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? ?AM)$", re.IGNORECASE)
_SERIAL = re.compile(r"[3-6]\d{4}(?:[.,]\d+)?")  # The years 1982 to 2091.
_SERIAL_ZERO = datetime(1899, 12, 30)  # noqa: DTZ001
_DEFAULTS = datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1)  # noqa: DTZ001

# Most of Rails' names are the last part of an IANA name, as "London" is. These are the rest.
_RAILS = {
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


class Dates:
    def __init__(self, cells: Mapping[str, int], order: Order, zone: tzinfo) -> None:
        self._order, self._zone = order, zone
        # Some programs write every plain day with a time of 00:00.
        self._is_timed = any(":" in cell and not _MIDNIGHT.search(cell) for cell in cells)
        self._is_timed |= any(is_serial(cell) and not cell.isdigit() for cell in cells)
        self._days: dict[date, date] = {}  # One copy of each is enough.
        self._day = lru_cache(maxsize=2**12)(self._moment)
        self.read = lru_cache(maxsize=2**12)(self._read)

    def _read(self, text: str, zone: tzinfo | None = None) -> Moment:
        """A time with no offset is in `zone`, or else the shop's. Raises `ValueError`."""
        if not text:
            raise ValueError("The date is empty.")
        try:
            # dateutil is slow, and a file has far fewer days and minutes than moments.
            if parts := _DAY_AND_CLOCK.fullmatch(text):
                clock = _clock(parts[2] + parts[4]).replace(second=int(parts[3] or 0))
                moment, has_time = datetime.combine(self._day(parts[1])[0], clock), True
            else:
                moment, has_time = self._moment(text)
        except (ValueError, ArithmeticError):
            fault = "cannot be read. Write it as 2025-12-31 or 31 Dec 2025."
            raise Unreadable("date", text, fault) from None
        if not FIRST_DAY <= moment.date() <= LAST_DAY:
            raise Unreadable("date", text, "is out of range.")
        if not has_time:
            return self._days.setdefault(moment.date(), moment.date()), None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=zone or self._zone)
        day = moment.astimezone(self._zone).date()
        return self._days.setdefault(day, day), moment.astimezone(UTC)

    def text_of(self, day: str, clock: str) -> str:
        """A row's date and time cells as one text."""
        if is_serial(day):
            day = str(_after_zero(day)).removesuffix(" 00:00:00")
        if clock or not self._is_timed:
            day = _MIDNIGHT.sub("", day) if ":" in day else day
        if not day or not clock or ":" in day:
            return day
        return f"{day} {_clock_text(clock)}"

    def _moment(self, text: str) -> tuple[datetime, bool]:
        if found := _NUMERIC.search(text):
            day = _reading(found, self._order)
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
        one, other = (parser.parse(text, default=each, tzinfos=self._named) for each in _DEFAULTS)
        if one.date() != other.date():
            raise ValueError
        one.utcoffset()  # Raises for an offset of a day or more.
        return one, one == other

    def _named(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return tz.tzoffset(name, offset)
        year = datetime.now(UTC).year
        own = {datetime(year, month, 1, tzinfo=self._zone).tzname() for month in (1, 7)}
        if name and name not in own:
            raise ValueError
        return self._zone if name else None


def is_serial(cell: str) -> bool:
    return bool(_SERIAL.fullmatch(cell))


def _after_zero(days: str) -> datetime:
    return _SERIAL_ZERO + timedelta(seconds=round(float(days.replace(",", ".")) * 86400))


def _clock_text(cell: str) -> str:
    """A spreadsheet writes a part of a day, or puts a day of its own first. People write 9h15."""
    if re.fullmatch(r"0[.,]\d+", cell) and (isinstance(cell, Typed) or len(cell) != len("0.15")):
        return str(_after_zero(cell).time())
    text = re.sub(r"^(\d\d?)[.h]?(\d\d)(?=$| ?[aApP])", r"\1:\2", cell)
    if found := _CLOCK.search(re.sub(r"^(\d\d?)(?= ?[aApP])", r"\1:00", text)):
        return found[0]
    raise Unreadable("time", cell, "cannot be read. Write it as 17:30.")


@lru_cache(maxsize=2**12)
def _clock(text: str) -> time:
    return parser.parse(text).time()


def _reading(found: re.Match[str], order: Order) -> date | None:
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    pattern = "%Y %m %d" if len(parts["y"]) == 4 else "%y %m %d"
    try:
        return datetime.strptime("{y} {m} {d}".format(**parts), pattern).date()  # noqa: DTZ007
    except ValueError:
        return None


def order_of(cells: Mapping[str, int]) -> Order:
    """The order that these cells, each with its line, leave possible. Raises `Undecided`."""
    orders = every = list(ORDERS)
    readings: dict[str, tuple[int, dict[Order, date]]] = {}
    for text, line in cells.items():
        if (found := _NUMERIC.search(text)) and found[0] not in readings:
            # A short year comes first only with hyphens, as in ISO dates.
            tried = every if found[2] == "-" else every[:2]
            valid = {order: day for order in tried if (day := _reading(found, order))}
            readings[found[0]] = line, valid
    for text, (line, valid) in readings.items():
        if valid and not (orders := [order for order in orders if order in valid]):
            raise Inconsistent(
                f"{text} on line {line} is in another order than earlier dates. Choose the order.",
                "date_order",
                [(order, label.capitalize()) for order, label in ORDERS.items()],
            )
    for text, (line, valid) in readings.items():
        if len(days := sorted({valid[order] for order in orders if valid})) > 1:
            options = " or ".join(map(format_day, days))
            raise Undecided(
                f"The date {text} on line {line} can be {options}. Choose the order.",
                "date_order",
                [(x, f"{ORDERS[x].capitalize()}: {format_day(valid[x])}") for x in orders],
            )
    return orders[0]


@lru_cache(maxsize=256)
def zone_named(name: str) -> ZoneInfo:
    if key := _keys().get(plain(name)):
        return ZoneInfo(key)
    raise Unreadable("time zone", name, "is not known.")


@cache
def _keys() -> dict[str, str]:
    # With its sign dropped, "GMT+1" could not be told from "GMT-1".
    keys = sorted(key for key in available_timezones() if not any(map(str.isdigit, key)))
    cities = {plain(key.rpartition("/")[2]): key for key in keys if key.count("/")}
    rails = {plain(name): key for key, names in _RAILS.items() for name in names.split(", ")}
    return cities | {plain(key): key for key in keys if "/" in key} | rails
