"""Reads the period that a question about the past names, such as "last quarter" or "3rd June".

An open phrase, such as "Friday" or "March", means the latest one that has begun.
"""

import re
from calendar import isleap
from collections.abc import Callable
from datetime import date
from functools import partial

from memory.text.dates.periods import (
    UNIT_LENGTHS,
    Period,
    adjacent_weekday,
    calendar_period,
    rolling_period,
    written_period,
)
from memory.text.dates.words import (
    DAY_OF_MONTH,
    DAY_OFFSETS,
    MONTH,
    MONTH_NUMBERS,
    ORDINAL_SUFFIX,
    ORDINALS,
    WEEKDAY,
    WEEKDAY_NUMBERS,
    YEAR,
    parse_number,
)

_DAY_OFFSETS = {words: days for words, days in DAY_OFFSETS.items() if days <= 1}
_DAY_OFFSETS |= {"now": 0, "todays": 0, "yesterdays": -1, "day before yesterdays": -2}
_HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "boxing day": (12, 26)}
_HOLIDAYS |= {"new year eve": (12, 31), "new year day": (1, 1)}

# What each word in capitals stands for in a phrase.
_PLACEHOLDERS = {
    "MONTH": f"(?P<month>{MONTH})",
    "WEEKDAY": f"(?P<weekday>{WEEKDAY})",
    "NAMEDAY": f"(?:{WEEKDAY} )?(?:the )?",
    "DATE": f"(?P<day>{DAY_OF_MONTH}|{'|'.join(ORDINALS)})",
    "YEAR": f"(?: (?:of |in )?(?P<year>{YEAR}|last year|this year))?",
    "UNIT": f"(?P<unit>{'|'.join(UNIT_LENGTHS)})s?",
    "COUNT": r"(?P<count>\d+|a|(?:a )?couple(?: of)?)",
    "ALONE": rf"(?! (?:of|in) {MONTH}\b)",  # Not "the last week of May".
    "LAST": "(?:last|previous|prior|prev)",
}

_Reader = Callable[[re.Match[str], date], Period]
_PHRASES: list[tuple[re.Pattern[str], _Reader]] = []


class AmbiguousDateError(ValueError):
    """A date in figures could have its day or its month first. The message is that date."""


def match_period(text: str) -> tuple[str, Callable[[date], Period]] | None:
    """The longest phrase that starts `text`, and a function from today's date to its period.

    `text` is in lower case, with single spaces and with its cardinal numbers as digits.
    """
    matches = [(match, read) for pattern, read in _PHRASES if (match := pattern.match(text))]
    if not matches:
        return None
    match, read = max(matches, key=lambda pair: pair[0].end())
    return match[0], partial(read, match)


def _phrase(*patterns: str) -> Callable[[_Reader], _Reader]:
    def register(reader: _Reader) -> _Reader:
        for pattern in patterns:
            expanded = re.sub("[A-Z]{4,}", lambda name: _PLACEHOLDERS[name[0]], pattern)
            _PHRASES.append((re.compile(f"(?:{expanded})(?= |$)"), reader))
        return reader

    return register


def _in_year(found: re.Match[str], today: date, month: int, day: int = 1) -> date:
    """That day in the year which the phrase names, or else the latest such day."""
    if year := found["year"]:
        named = int(year) if year.isdigit() else today.year - (year == "last year")
        return date(named, month, day)
    latest = today.year - ((month, day) > (today.month, today.day))
    while (month, day) == (2, 29) and not isleap(latest):
        latest -= 1
    return date(latest, month, day)


@_phrase("|".join(_DAY_OFFSETS))
def _near_day(found: re.Match[str], today: date) -> Period:
    return calendar_period("day", today, _DAY_OFFSETS[found[0]])


@_phrase("(this|current|for the) UNIT( to date| so far)?(?! (of|before|after|ending))")
@_phrase("UNIT (to date|so far)", "(start|beginning) of (the |this )?UNIT")
def _this(found: re.Match[str], today: date) -> Period:
    if found["unit"] == "fortnight":
        return rolling_period("fortnight", today)
    period = calendar_period(found["unit"], today)
    return Period(period.start, period.start) if " of " in found[0] else period


@_phrase("LAST (full |calendar )?(?:UNIT)ALONE", "UNIT (before last|just gone)")
def _last(found: re.Match[str], today: date) -> Period:
    if found["unit"] == "fortnight" and "before" not in found[0]:
        return rolling_period("fortnight", today)
    return calendar_period(found["unit"], today, -2 if "before" in found[0] else -1)


@_phrase("COUNT UNIT (ago|back)")
def _ago(found: re.Match[str], today: date) -> Period:
    return calendar_period(found["unit"], today, -parse_number(found["count"]))


@_phrase("(LAST|past|latest|recent|trailing) COUNT (?:UNIT)ALONE")
@_phrase(r"(?P<count>\d+) (?:UNIT)ALONE")
@_phrase("(this past|past|(in|over|for|during|within) the last) (?P<count>)(?:UNIT)ALONE")
@_phrase("(?P<count>)(?P<unit>fortnight)")
def _rolling(found: re.Match[str], today: date) -> Period:
    count, unit = parse_number(found["count"]), found["unit"]
    if not count:
        raise ValueError("A period has at least one day.")
    if (count, unit) == (1, "month"):
        count, unit = 30, "day"
    return rolling_period(unit, today, count)


@_phrase("(?P<which>LAST |this past |this |past )?WEEKDAY( just gone)?")
@_phrase("WEEKDAY (of )?(?P<which>last|this) week", "(?P<which>last|this) week (on )?WEEKDAY")
def _weekday(found: re.Match[str], today: date) -> Period:
    name, which = found["weekday"], found["which"]
    if "week" in found[0]:
        return calendar_period(name, today, -1 if which == "last" else 0)
    if which in (None, "this ") and WEEKDAY_NUMBERS[name] == today.weekday():
        return Period(today, today)
    return adjacent_weekday(name, today, -1)


@_phrase("(?P<which>LAST )?(this past |this |past )?weekend( just gone)?")
def _weekend(found: re.Match[str], today: date) -> Period:
    is_current = today.weekday() >= 5 and not found["which"]
    return calendar_period("weekend", today, 0 if is_current else -1)


@_phrase("(?P<last>last )?(this |month of )?(?:MONTH)YEAR")
def _month(found: re.Match[str], today: date) -> Period:
    latest = calendar_period("month", today, -1).end if found["last"] else today
    return calendar_period("month", _in_year(found, latest, MONTH_NUMBERS[found["month"]]))


@_phrase("q(?P<nth>[1-4])YEAR", "quarter (?P<nth>[1-4])YEAR", r"(?P<year>20\d\d) q(?P<nth>[1-4])")
@_phrase("(?P<nth>first|second|third|fourth|1st|2nd|3rd|4th) quarter( of the year)?YEAR")
def _quarter(found: re.Match[str], today: date) -> Period:
    return calendar_period("quarter", _in_year(found, today, parse_number(found["nth"]) * 3 - 2))


@_phrase(f"(year )?(?P<year>{YEAR})")
def _year(found: re.Match[str], today: date) -> Period:
    return calendar_period("year", _in_year(found, today, 1))


@_phrase("(?:NAMEDAY)DATE (of )?(?:MONTH)YEAR", "(?:NAMEDAY)MONTH (the )?(?:DATE)YEAR")
def _written(found: re.Match[str], today: date) -> Period:
    month, day = MONTH_NUMBERS[found["month"]], parse_number(found["day"])
    return calendar_period("day", _in_year(found, today, month, day))


@_phrase(f"(?P<name>{'|'.join(_HOLIDAYS)})YEAR")
def _holiday(found: re.Match[str], today: date) -> Period:
    return calendar_period("day", _in_year(found, today, *_HOLIDAYS[found["name"]]))


@_phrase(rf"NAMEDAY(?P<day>\d\d?{ORDINAL_SUFFIX})( (of )?(?P<which>this|last|the) month)?")
def _day_of_month(found: re.Match[str], today: date) -> Period:
    day = parse_number(found["day"])
    is_last_month = found["which"] == "last" if found["which"] else day > today.day
    month = calendar_period("month", today, -1 if is_last_month else 0)
    return calendar_period("day", month.start.replace(day=day))


@_phrase(r"(?P<year>\d{4})[-/](?P<month>\d\d?)([-/](?P<day>\d\d?))?")
@_phrase(r"(?P<month>\d\d?)/(?P<year>\d{4})(?P<day>)")
def _iso(found: re.Match[str], today: date) -> Period:
    return written_period(int(found["year"]), int(found["month"]), found["day"])


@_phrase(r"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<year>\d\d|\d{4})")
@_phrase(r"(?P<a>\d\d?)/(?P<b>\d\d?)(?P<year>)")
def _numeric(found: re.Match[str], today: date) -> Period:
    month, day = sorted([int(found["a"]), int(found["b"])])
    if month != day <= 12:
        raise AmbiguousDateError(found[0])
    if len(found["year"]) == 2:
        return calendar_period("day", date(2000 + int(found["year"]), month, day))
    return calendar_period("day", _in_year(found, today, month, day))
