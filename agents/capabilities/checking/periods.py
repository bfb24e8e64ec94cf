"""Periods, and the days that words such as "last month" or "1-14 March" may mean."""

import calendar
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from babel.dates import get_day_names

from agents.capabilities.checking import cues
from agents.capabilities.checking.cues import fold
from agents.capabilities.checking.dates import MONTHS, compile_on_use
from agents.capabilities.checking.lexicon import PERIODS, SPELLED

SAME_PERIOD = 0.7  # The share of their days that two periods have in common, to count as one.


@dataclass(frozen=True)
class Period:
    """Both days included. With `weekday`, from Monday as 0, only those days of it."""

    start: date = date.min
    end: date = date.max
    weekday: int | None = None

    def __str__(self) -> str:
        days = str(self.start) if self.days == 1 else f"{self.start} to {self.end}"
        return days if self.weekday is None else f"{calendar.day_name[self.weekday]}s"

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    def overlap(self, other: "Period") -> int:
        return max(0, (min(self.end, other.end) - max(self.start, other.start)).days + 1)

    def contains(self, other: "Period") -> bool:
        return self.start <= other.start and other.end <= self.end

    def is_about(self, other: "Period") -> bool:
        shared = self.overlap(other)
        return shared >= SAME_PERIOD * (self.days + other.days - shared)


_MONTHS = {fold(name): number for name, number in MONTHS.items()} | {"sept": 9}
_WEEKDAYS = {
    fold(name): number
    for language in ("en", "de", "es", "fr")
    for number, name in get_day_names("wide", locale=language).items()
}
_SHORT_WEEKDAYS = {fold(name): n for n, name in get_day_names("abbreviated", locale="en").items()}
_UNITS = {fold(word): days for word, days in PERIODS.items()}
_WEEKDAY = rf"(?:{'|'.join(_WEEKDAYS | _SHORT_WEEKDAYS)})"
_MONTH = rf"(?:{'|'.join(_MONTHS)})\b\.?"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th|er|o)?\b(?!:\d)"
_YEAR = r"(?:,? (?:de )?(?:19|20)\d\d\b)?"
_LEAD = rf"(?:{_WEEKDAY}\b\.?,? +)?(?:(?:the|den|dem|el|le) )?"
_DATE = (
    rf"(?:\d{{4}}-\d\d-\d\d|\d\d?\.\d\d?\.(?:\d{{4}})?|\d\d?/\d\d?(?:/\d{{4}})?"
    rf"|{_DAY}\.? ?(?:of |de )?{_MONTH}{_YEAR}|{_MONTH}(?: {_DAY})?{_YEAR})"
)
_TO = r" ?(?:[-–—]|\b(?:to|through|until|bis(?: zum)?|al?|hasta|au)\b) ?"
_AND = r" (?:and|und|y|et|&) "
_DATES = compile_on_use(
    rf"\b{_LEAD}(?:(?P<first>{_DATE}|{_DAY}\.?)(?:{_TO}|(?P<both>{_AND})(?={_LEAD}\d)){_LEAD})?"
    rf"(?P<last>{_DATE})(?:(?:{_TO}|(?P<also>{_AND}))(?P<more>{_DAY}){_YEAR})?"
)
_BARE_DAY = compile_on_use(
    rf"\b(?:{_WEEKDAY},? (?:the |den )?|the (?=\d+[a-z])|(?:el|le|am|dia) ){_DAY}"
)
_ANY_WEEKDAY = compile_on_use(rf"\b({_WEEKDAY})s?\b")
_ROLLING = compile_on_use(
    rf"\b(?:(?:last|past|latest|letzten|vergangenen|ultim[oa]s) (\d{{1,3}}|{'|'.join(SPELLED)})"
    rf"|(\d{{1,3}}) dernie?re?s) ({'|'.join(_UNITS)})\b"
)


def parse_day(text: object) -> date | None:
    with suppress(ValueError):
        if isinstance(text, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text)
    return None


def period_between(data: Mapping[str, Any]) -> Period | None:
    """The period of an object that has two dates, such as a start and an end."""
    days = sorted(filter(None, map(parse_day, data.values())))
    return Period(days[0], days[1]) if len(days) == 2 else None


@lru_cache(maxsize=4096)
def period_named(name: str) -> Period | None:
    """The period that a row's name is, such as "5 to 11 October 2026" or "Monday"."""
    text = fold(name)
    if weekday := _ANY_WEEKDAY.fullmatch(text):
        return Period(weekday=(_WEEKDAYS | _SHORT_WEEKDAYS)[weekday[1]])
    dates = _DATES.fullmatch(text)
    return next(iter(_periods_of(dates, ())), None) if dates else None


@dataclass
class Calendar:
    """Reads the periods of a text, given today and the periods that the results cover."""

    today: date | None
    known: set[Period]

    def __post_init__(self) -> None:
        self.known = {Period(x.start, x.end) for x in self.known if x.start > date.min}
        days = [day for each in self.known for day in (each.start, each.end)]
        self.years = {day.year for day in (*days, self.today) if day}
        self.last_day = self.today or max(days, default=date.max)

    def find(self, text: str, written: str) -> Iterator[tuple[int, int, set[Period]]]:
        """Each place that names a period, with all that it may mean. The surest come first."""
        for found in cues.EARLIER_PERIOD.finditer(text):
            yield *found.span(), self._compared(earlier=True)
        for found in cues.VAGUE_PERIOD.finditer(text):
            yield *found.span(), set()
        for found in _DATES.finditer(text):
            start, end = found.span("last")
            # "may", "mar" and "sept" are words too.
            if found["first"] or found["more"] or not _is_word(written[start:end]):
                periods = _periods_of(found, self.years)
                # At the start of a line, "2. November" may be the second item of a list.
                if found.start() < 4 and (item := re.match(r"\d+\. ", found[0])):
                    rest = _DATES.fullmatch(found[0][item.end() :])
                    periods += _periods_of(rest, self.years) if rest else []
                yield *found.span(), self._up_to_today(periods)
        for found in _ROLLING.finditer(text):
            count = found[1] or found[2]
            days = (SPELLED.get(count) or int(count)) * _UNITS[found[3]]
            yield *found.span(), self._latest(days)
        for found in cues.RELATIVE_PERIOD.finditer(text):
            yield *found.span(), self._relative(found.lastgroup or "")
        for found in _BARE_DAY.finditer(text):
            day = int(re.findall(r"\d+", found[0])[0])
            starting = {x for x in self.known if x.days <= 7 and x.start.day == day}
            yield *found.span(), {x for x in starting if x.days == 1} or starting
        for found in _ANY_WEEKDAY.finditer(text):
            if found[1] in _WEEKDAYS or written[found.start()].isupper():
                yield *found.span(), {Period(weekday=(_WEEKDAYS | _SHORT_WEEKDAYS)[found[1]])}

    def _up_to_today(self, periods: Iterable[Period]) -> set[Period]:
        last = self.last_day
        return {Period(x.start, last) if x.start <= last < x.end else x for x in periods}

    def _compared(self, *, earlier: bool) -> set[Period]:
        """The earlier or later of each two periods of about one length. Of three, it is unknown."""
        longest = max((each.days for each in self.known), default=0)
        found = set[Period]()
        for low, high in ((1, 1), (2, 10), (11, 45), (46, longest)):
            alike = sorted((x for x in self.known if low <= x.days <= high), key=lambda x: x.end)
            if len(alike) > 2:
                return set()
            found.update(alike[:-1] if earlier else alike[1:])
        return found

    def _latest(self, days: int) -> set[Period]:
        """Up to today, or up to the last day that the results have."""
        ends = {self.today, max((x.end for x in self.known), default=None)}
        spans = {(end.toordinal() - days + 1, end) for end in ends if end}
        return {Period(date.fromordinal(max(1, start)), end) for start, end in spans if days}

    def _relative(self, name: str) -> set[Period]:
        if name == "this_period":
            return self._compared(earlier=False)
        if name in cues.HOLIDAYS:
            days = (date(year, *cues.HOLIDAYS[name]) for year in self.years)
            return {Period(day, day) for day in days}
        if not (today := self.today):
            return set()
        day, week = timedelta(days=1), timedelta(days=7)
        monday, first = today - today.weekday() * day, today.replace(day=1)
        last_week = Period(monday - week, monday - day)
        last_month = Period((first - day).replace(day=1), first - day)
        # Beside a result for the last 7 days, "last week" is the 7 before them.
        week_before = Period(today - 2 * week + day, today - week)
        return {
            "today": {Period(today, today)},
            "yesterday": {Period(today - day, today - day)},
            "two_days_ago": {Period(today - 2 * day, today - 2 * day)},
            "this_week": {Period(monday, today), Period(today - week + day, today)},
            "past_week": {last_week, *self._latest(7)},
            "last_week": {last_week} if last_week in self.known else {last_week, week_before},
            "this_month": {Period(first, today)},
            "past_month": {last_month, *self._latest(30)},
            "last_month": {last_month},
        }[name]


def _is_word(written: str) -> bool:
    return written.islower() and written.rstrip(".") in ("may", "mar", "sept", "sep", "mars")


def _periods_of(found: re.Match[str], years: Iterable[int]) -> list[Period]:
    first, last = found["first"] or found["last"], found["more"] or found["last"]
    stated = re.findall(r"(?:19|20)\d\d", found[0])
    periods = []
    for year in map(int, stated[-1:]) if stated else years:
        for month_first in (False, True) if "/" in found[0] else (False,):
            with suppress(ValueError, IndexError):
                month = _read_date(found["last"], year, 1, month_first).start.month
                a, b = (_read_date(each, year, month, month_first) for each in (first, last))
                start = a.start if a.start <= b.end else a.start.replace(year=a.start.year - 1)
                periods += [Period(start, b.end), *([a, b] * bool(found["both"] or found["also"]))]
    return periods


def _read_date(text: str, year: int, month: int, month_first: bool) -> Period:
    """A day or a month. `year` and `month` stand in for what the text leaves out."""
    if day := parse_day(text):
        return Period(day, day)
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    year = numbers.pop() if numbers and numbers[-1] > 31 else year
    if names := [each for each in re.findall(r"[^\W\d]+", text) if each in _MONTHS]:
        month = _MONTHS[names[0]]
    elif len(numbers) > 1:
        month = numbers.pop(0 if month_first else 1)
    first, last = numbers[:1] * 2 or (1, calendar.monthrange(year, month)[1])
    return Period(date(year, month, first), date(year, month, last))
