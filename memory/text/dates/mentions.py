"""The days that English words mean. A span is its first and last day."""

import re
from contextlib import suppress
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

Span = tuple[date, date]

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
YEARS_BACK = 15  # A date with no year may be in any of these.
MOST_SPANS = 100  # The rest of a pasted calendar is left as words.

_NEAR = {
    "day before yesterday": -2,
    "day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNTS = {word: count for count, word in enumerate(_NUMBERS, 1)}
_COUNTS |= {"a": 1, "couple of": 2, "few": 3}
_DAYS_IN = {"day": 1, "weekend": 7, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_STEPS = {"last": -1, "past": -1, "this past": -1, "this": 0, "next": 1}
_AMOUNT = rf"(?:\d{{1,3}}|{'|'.join(_COUNTS)}) (?:{'|'.join(_DAYS_IN)})"
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>{'|'.join(_NEAR)})"
    rf"|(?P<step>{'|'.join(_STEPS)}) (?P<unit>weekend|week|month|year|{'|'.join(WEEKDAYS)})"
    rf"|(?P<ago>{_AMOUNT})s? ago|in (?P<ahead>{_AMOUNT})s?)\b",
    re.I | re.A,
)
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?"
_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_CALENDAR = re.compile(
    r"\b(\d{4})-(\d\d)(?:-(\d\d)(?:T[\d:.]+Z?)?)?\b"
    rf"|\b(?:{_DAY} (?:of )?)?({_MONTH})\b(?: {_DAY}\b)?(?:,? ?((?:19|20)\d\d)\b)?"
    r"|(?<![\w#$.-])((?:19|20)\d\d)\b",
    re.I | re.A,
)


def told_dates(text: str, on: date) -> list[Span]:
    """What the relative dates in a text mean, in order, when it was said on that day."""
    spans = []
    for match in _RELATIVE.finditer(" ".join(text.lower().split())):
        with suppress(OverflowError, ValueError):  # It is beyond the calendar.
            spans.append(_relative(match, on))
    return list(dict.fromkeys(spans))


def named_dates(text: str, on: date) -> tuple[list[Span], str]:
    """A question's calendar and relative dates, and the question without them."""
    spans = told_dates(text, on)

    def take(match: re.Match[str]) -> str:
        found = _calendar(match, on) if len(spans) < MOST_SPANS else []
        spans.extend(found)
        return " " if found else match[0]

    rest = _CALENDAR.sub(take, _RELATIVE.sub(" ", " ".join(text.split())))
    return list(dict.fromkeys(spans)), rest


def _relative(match: re.Match[str], on: date) -> Span:
    if match["near"]:
        return _around(on + timedelta(_NEAR[match["near"]]))
    if amount := match["ago"] or match["ahead"]:
        count, unit = amount.rsplit(" ", 1)
        days = (_COUNTS.get(count) or int(count)) * _DAYS_IN[unit]
        return _around(on + timedelta(-days if match["ago"] else days), _DAYS_IN[unit] // 2)
    step, unit = _STEPS[match["step"]], match["unit"]
    if unit in WEEKDAYS:
        ahead = WEEKDAYS.index(unit) - on.weekday()
        return _around(on + timedelta(step * (step * ahead % 7 or 7) if step else ahead))
    if unit == "month":
        return _month(on + relativedelta(months=step))
    if unit == "year":
        return _year(on.year + step)
    monday = on + timedelta(7 * step - on.weekday())
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)


def _calendar(match: re.Match[str], on: date) -> list[Span]:
    iso_year, iso_month, iso_day, before, name, after, year, lone_year = match.groups()
    if lone_year:
        return [_year(int(lone_year))]
    day, year = iso_day or before or after, iso_year or year
    if name and not (day or year):
        led = match.string[: match.start()].lower().endswith(("in ", "of ", "during "))
        # "May" and "march" are verbs too, and "Jan" is a name.
        if name.lower() not in MONTHS or not (led or (name.istitle() and match.start())):
            return []
    month = int(iso_month or [each[:3] for each in MONTHS].index(name[:3].lower()) + 1)
    spans = []
    for each in [int(year)] if year else range(on.year, on.year - YEARS_BACK, -1):
        with suppress(ValueError):  # There is no such day.
            first = date(each, month, int(day or 1))
            if 1000 <= each <= 9000:
                spans.append(_around(first) if day else _month(first))
    return spans


def _around(day: date, slack: int = 0) -> Span:
    return day - timedelta(slack), day + timedelta(slack)


def _month(day: date) -> Span:
    return day.replace(day=1), day + relativedelta(day=31)


def _year(year: int) -> Span:
    return date(year, 1, 1), date(year, 12, 31)
