"""The phrases that name one stretch of days. An open one is the latest that has begun."""

import re
from calendar import isleap
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
MONTHS = {name[:n]: i for i, name in enumerate(_MONTHS.split(), 1) for n in (3, 9)} | {"sept": 9}
WEEKDAYS = {name[:n]: i for i, name in enumerate(_WEEKDAYS.split()) for n in (3, 9)}
WEEKDAYS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_HOLIDAYS = {"christmas eve": (12, 24), "christmas day": (12, 25), "boxing day": (12, 26)}
_HOLIDAYS |= {"new year eve": (12, 31), "new year day": (1, 1)}
_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(days=7),
    "fortnight": relativedelta(days=14),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
DAY = timedelta(days=1)

_PARTS = {
    "MONTH": f"(?P<month>{'|'.join(MONTHS)})",
    "WEEKDAY": f"(?P<weekday>{'|'.join(WEEKDAYS)})",
    "NAMEDAY": f"(?:(?:{'|'.join(WEEKDAYS)}) )?(?:the )?",
    "DATE": r"(?P<day>\d\d?(?:st|nd|rd|th)?|first|second|third|fourth)",
    "YEAR": r"(?: (?:of |in )?(?P<year>(?:19|20)\d\d|last year|this year))?",
    "UNIT": "(?P<unit>day|week|fortnight|month|quarter|year)s?",
    "COUNT": r"(?P<count>\d+|a|(?:a )?couple(?: of)?)",
    "ALONE": f"(?! (?:of|in) (?:{'|'.join(MONTHS)})\\b)",  # Not "the last week of May".
    "LAST": "(?:last|previous|prior|prev)",
}


@dataclass(frozen=True)
class Period:
    """Both days are included. A `rolling` period was asked for as so many days up to today."""

    start: date
    end: date
    rolling: bool = False

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1


class UnclearError(Exception):
    """The message is the question to put to the person."""


Reader = Callable[[re.Match[str], date], Period]
PHRASES: list[tuple[re.Pattern[str], Reader]] = []


def _phrase(*patterns: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        for pattern in patterns:
            expanded = re.sub("[A-Z]{4,}", lambda part: _PARTS[part[0]], pattern)
            PHRASES.append((re.compile(f"(?:{expanded})(?= |$)"), reader))
        return reader

    return register


def calendar(unit: str, day: date, back: int = 0) -> Period:
    """The calendar week, month, quarter or year that holds `day`, or one `back` before it."""
    if unit == "fortnight":
        raise ValueError("A fortnight has no place in the calendar.")
    start = {
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "quarter": date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
        "year": date(day.year, 1, 1),
    }.get(unit, day) - _LENGTHS[unit] * back
    return Period(start, start + _LENGTHS[unit] - DAY)


def number(text: str | None) -> int:
    if text and text[0].isdigit():
        return int(text.rstrip("stndrh"))
    return 2 if text and "couple" in text else ORDINALS.get(text or "", 1)


def _in_year(found: re.Match[str], today: date, month: int, day: int = 1) -> date:
    if year := found["year"]:
        named = int(year) if year.isdigit() else today.year - (year == "last year")
        return date(named, month, day)
    latest = today.year - ((month, day) > (today.month, today.day))
    while (month, day) == (2, 29) and not isleap(latest):
        latest -= 1
    return date(latest, month, day)


@_phrase("today|todays|tonight|now|this (morning|afternoon|evening)")
def _today(found: re.Match[str], today: date) -> Period:
    return calendar("day", today)


@_phrase("(?P<before>day before )?yesterdays?|last night")
def _yesterday(found: re.Match[str], today: date) -> Period:
    return calendar("day", today, 2 if found["before"] else 1)


@_phrase("tomorrow")
def _tomorrow(found: re.Match[str], today: date) -> Period:
    return calendar("day", today, -1)


@_phrase("(this|current|for the) UNIT( to date| so far)?(?! (of|before|after|ending))")
@_phrase("UNIT (to date|so far)", "(start|beginning) of (the |this )?UNIT")
def _this(found: re.Match[str], today: date) -> Period:
    if found["unit"] == "fortnight":
        return Period(today - 13 * DAY, today, rolling=True)
    period = calendar(found["unit"], today)
    return Period(period.start, period.start) if " of " in found[0] else period


@_phrase("LAST (full |calendar )?(?:UNIT)ALONE", "UNIT (before last|just gone)")
def _last(found: re.Match[str], today: date) -> Period:
    if found["unit"] == "fortnight" and "before" not in found[0]:
        return Period(today - 13 * DAY, today, rolling=True)
    return calendar(found["unit"], today, 2 if "before" in found[0] else 1)


@_phrase("COUNT UNIT (ago|back)")
def _ago(found: re.Match[str], today: date) -> Period:
    return calendar(found["unit"], today, number(found["count"]))


@_phrase("(LAST|past|latest|recent|trailing) COUNT (?:UNIT)ALONE")
@_phrase(r"(?P<count>\d+) (?:UNIT)ALONE")
@_phrase("(this past|past|(in|over|for|during|within) the last) (?P<count>)(?:UNIT)ALONE")
@_phrase("(?P<count>)(?P<unit>fortnight)")
def _rolling(found: re.Match[str], today: date) -> Period:
    count, unit = number(found["count"]), found["unit"]
    if not count:
        raise ValueError("A period has at least one day.")
    if (count, unit) == (1, "month"):
        count, unit = 30, "day"
    return Period(today - _LENGTHS[unit] * count + DAY, today, rolling=True)


@_phrase("(?P<which>LAST |this past |this |past )?WEEKDAY( just gone)?")
@_phrase("WEEKDAY (of )?(?P<which>last|this) week", "(?P<which>last|this) week (on )?WEEKDAY")
def _weekday(found: re.Match[str], today: date) -> Period:
    weekday = WEEKDAYS[found["weekday"]]
    if "week" in found[0]:
        day = calendar("week", today, found["which"] == "last").start + weekday * DAY
    else:
        back = (today.weekday() - weekday) % 7
        day = today - (back or (0 if found["which"] in (None, "this ") else 7)) * DAY
    return Period(day, day)


@_phrase("(?P<which>LAST )?(this past |this |past )?weekend( just gone)?")
def _weekend(found: re.Match[str], today: date) -> Period:
    saturday = today - (today.weekday() - 5) % 7 * DAY
    if found["which"] and today.weekday() >= 5:
        saturday -= 7 * DAY
    return Period(saturday, saturday + DAY)


@_phrase("(?P<last>last )?(this |month of )?(?:MONTH)YEAR")
def _month(found: re.Match[str], today: date) -> Period:
    latest = calendar("month", today, 1).end if found["last"] else today
    return calendar("month", _in_year(found, latest, MONTHS[found["month"]]))


@_phrase("q(?P<nth>[1-4])YEAR", "quarter (?P<nth>[1-4])YEAR", r"(?P<year>20\d\d) q(?P<nth>[1-4])")
@_phrase("(?P<nth>first|second|third|fourth|1st|2nd|3rd|4th) quarter( of the year)?YEAR")
def _quarter(found: re.Match[str], today: date) -> Period:
    return calendar("quarter", _in_year(found, today, number(found["nth"]) * 3 - 2))


@_phrase(r"(year )?(?P<year>(19|20)\d\d)")
def _year(found: re.Match[str], today: date) -> Period:
    return calendar("year", _in_year(found, today, 1))


@_phrase("(?:NAMEDAY)DATE (of )?(?:MONTH)YEAR", "(?:NAMEDAY)MONTH (the )?(?:DATE)YEAR")
def _written(found: re.Match[str], today: date) -> Period:
    return calendar("day", _in_year(found, today, MONTHS[found["month"]], number(found["day"])))


@_phrase(f"(?P<name>{'|'.join(_HOLIDAYS)})YEAR")
def _holiday(found: re.Match[str], today: date) -> Period:
    return calendar("day", _in_year(found, today, *_HOLIDAYS[found["name"]]))


@_phrase(r"NAMEDAY(?P<day>\d\d?(st|nd|rd|th))( (of )?(?P<which>this|last|the) month)?")
def _day_of_month(found: re.Match[str], today: date) -> Period:
    day = number(found["day"])
    back = found["which"] == "last" if found["which"] else day > today.day
    return calendar("day", calendar("month", today, back).start.replace(day=day))


@_phrase(r"(?P<year>\d{4})[-/](?P<month>\d\d?)([-/](?P<day>\d\d?))?")
@_phrase(r"(?P<month>\d\d?)/(?P<year>\d{4})(?P<day>)")
def _iso(found: re.Match[str], today: date) -> Period:
    day = date(int(found["year"]), int(found["month"]), number(found["day"]))
    return calendar("day" if found["day"] else "month", day)


@_phrase(r"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<year>\d\d|\d{4})")
@_phrase(r"(?P<a>\d\d?)/(?P<b>\d\d?)(?P<year>)")
def _numeric(found: re.Match[str], today: date) -> Period:
    month, day = sorted([int(found["a"]), int(found["b"])])
    if month != day <= 12:
        raise UnclearError(
            f"{found[0]} could have the day or the month first. "
            "Which date do you mean? Write the month as a word."
        )
    if len(found["year"]) == 2:
        return calendar("day", date(2000 + int(found["year"]), month, day))
    return calendar("day", _in_year(found, today, month, day))
