"""Dates as tills and spreadsheets write them. One file has one order of day and month."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from typing import Literal

from dateutil import parser, tz

from store_copilot.analytics.windows import FIRST_DAY, LAST_DAY
from tenants.errors import Invalid

Order = Literal["dmy", "mdy", "ymd"]
Moment = tuple[date, datetime | None]  # The shop's day, and the time if the file gives one.

_NUMERIC = re.compile(r"(?<![\d:])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_DEFAULTS = datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1)  # noqa: DTZ001


class Dates:
    def __init__(self, cells: Iterable[tuple[int, str]], order: Order | None, zone: tzinfo) -> None:
        """With no `order`, the file's own cells, each with its line, must settle it."""
        self._order = order or _order_of(cells)
        self._zone = zone
        self._read: dict[str, Moment] = {}

    def read(self, text: str) -> Moment:
        """A time with no zone is the shop's own. Raises `ValueError` for what is no date."""
        if text not in self._read:
            self._read[text] = self._parse(text)
        return self._read[text]

    def _parse(self, text: str) -> Moment:
        if not text:
            raise ValueError("The date is empty.")
        try:
            moment, has_time = self._moment(text)
        except (ValueError, OverflowError):
            reason = (
                f"The date {text[:50]!r} cannot be read. Write it as 2025-12-31 or 31 Dec 2025."
            )
            raise ValueError(reason) from None
        if not FIRST_DAY <= moment.date() <= LAST_DAY:
            raise ValueError(f"The date {text[:50]!r} is out of range.")
        moment = (
            moment.astimezone(self._zone) if moment.tzinfo else moment.replace(tzinfo=self._zone)
        )
        return moment.date(), moment.astimezone(UTC) if has_time else None

    def _moment(self, text: str) -> tuple[datetime, bool]:
        if found := _NUMERIC.search(text):
            day = _reading(found, self._order)
            if day is None:
                raise ValueError
            text = text.replace(found[0], day.isoformat(), 1)
        # Such as a spreadsheet's serial number, of which dateutil would make some date.
        if len(text) > 60 or re.match(r"(\d{1,7}|\d{9,13})([.,]\d+)?($| \d\d?:)", text):
            raise ValueError
        with suppress(ValueError):
            return datetime.fromisoformat(text), len(text) > len("2025-12-31")
        # dateutil takes "GMT+1" for an hour behind, and fills in whatever the text lacks.
        text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)
        one, other = (parser.parse(text, default=each, tzinfos=self._named) for each in _DEFAULTS)
        if one.date() != other.date():
            raise ValueError
        return one, one == other

    def _named(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return tz.tzoffset(name, offset)
        year = datetime.now(UTC).year
        own = {datetime(year, month, 1, tzinfo=self._zone).tzname() for month in (1, 7)}
        if name and name not in own:
            raise ValueError
        return None


def _reading(found: re.Match[str], order: Order) -> date | None:
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    pattern = "%Y %m %d" if len(parts["y"]) == 4 else "%y %m %d"
    try:
        return datetime.strptime("{y} {m} {d}".format(**parts), pattern).date()  # noqa: DTZ007
    except ValueError:
        return None


def _order_of(cells: Iterable[tuple[int, str]]) -> Order:
    orders: list[Order] = ["dmy", "mdy", "ymd"]
    readings: dict[str, tuple[int, dict[Order, date]]] = {}
    for line, text in cells:
        if (found := _NUMERIC.search(text)) and found[0] not in readings:
            # A short year comes first only with hyphens, as in ISO dates.
            tried = orders if found[2] == "-" else orders[:2]
            valid = {order: day for order in tried if (day := _reading(found, order))}
            readings[found[0]] = line, valid
    advice = "Give the order with --date-order dmy (day first), mdy (month first) or ymd."
    for text, (line, valid) in readings.items():
        if valid and not (orders := [order for order in orders if order in valid]):
            raise Invalid(f"{text} on line {line} is in another order than earlier dates. {advice}")
    for text, (line, valid) in readings.items():
        if len(days := sorted({valid[order] for order in orders if valid})) > 1:
            options = " or ".join(f"{day.day} {day:%B %Y}" for day in days)
            raise Invalid(f"The date {text} on line {line} can be {options}. {advice}")
    return orders[0]
