"""Finds the dates that a memory or a recall question mentions, anywhere in free text.

It never asks: a vague date becomes a wider span, and an impossible one is left as words.
"""

import re
from contextlib import suppress
from datetime import date
from itertools import islice

from memory.text.dates.periods import (
    DAY,
    Period,
    Span,
    adjacent_weekday,
    calendar_period,
    written_period,
)
from memory.text.dates.translation import translate_dates
from memory.text.dates.words import (
    CARDINALS,
    DAY_OF_MONTH,
    DAY_OFFSETS,
    MONTH,
    MONTH_NUMBERS,
    MONTHS,
    WEEKDAYS,
    YEAR,
    parse_number,
)

_YEARS_BACK = 15  # A date with no year may be in any of these.
_MAX_SPANS = 100  # The rest of a pasted calendar is left as words.

_ROUGH_DAYS = {"day": 1, "weekend": 7, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_STEPS = {"last": -1, "past": -1, "this past": -1, "this": 0, "next": 1}
_ONE_TO_TEN = "|".join(word for word, number in CARDINALS.items() if 1 <= number <= 10)
_AMOUNT = rf"(?:\d{{1,3}}|{_ONE_TO_TEN}|a|couple of|few) (?:{'|'.join(_ROUGH_DAYS)})"
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>{'|'.join(DAY_OFFSETS)})"
    rf"|(?P<step>{'|'.join(_STEPS)}) (?P<unit>weekend|week|month|year|{'|'.join(WEEKDAYS)})"
    rf"|(?P<ago>{_AMOUNT})s? ago|in (?P<ahead>{_AMOUNT})s?)\b",
    re.I | re.A,
)
_WRITTEN = re.compile(
    r"\b(\d{4})-(\d\d)(?:-(\d\d)(?:T[\d:.]+Z?)?)?\b"
    rf"|\b(?:({DAY_OF_MONTH}) (?:of )?)?({MONTH})\b(?: ({DAY_OF_MONTH})\b)?(?:,? ?({YEAR})\b)?"
    rf"|(?<![\w#$.-])({YEAR})\b",
    re.I | re.A,
)
_NUMERIC = re.compile(rf"(?<![\w./-])(\d\d?)([./-])(\d\d?)\2({YEAR})\b", re.A)


def told_dates(text: str, on: date) -> list[Span]:
    """What the relative dates in a text mean, in order, when it was said on that day."""
    spans = []
    for match in _RELATIVE.finditer(" ".join(translate_dates(text).lower().split())):
        with suppress(OverflowError, ValueError):  # It is beyond the calendar.
            spans.append(_read_relative(match, on).span)
    return list(dict.fromkeys(spans))


def named_dates(text: str, on: date) -> tuple[list[Span], str]:
    """A question's written and relative dates, and the question without them."""
    spans = told_dates(text, on)

    def take(match: re.Match[str]) -> str:
        found = _read_written(match, on) if len(spans) < _MAX_SPANS else []
        spans.extend(period.span for period in found)
        return " " if found else match[0]

    rest = _WRITTEN.sub(take, _RELATIVE.sub(" ", _normalized(text)))
    return list(dict.fromkeys(spans)), rest


def mentioned_dates(text: str, on: date) -> list[Span]:
    """A memory's relative dates and written days. One with no year is in the nearest."""
    spans = told_dates(text, on)
    for match in islice(_WRITTEN.finditer(_normalized(text)), _MAX_SPANS):
        days = [x.start for x in _read_written(match, on + 183 * DAY) if x.days == 1]
        if days:
            spans.append((day := min(days, key=lambda each: abs(each - on)), day))
    return list(dict.fromkeys(spans))


def _normalized(text: str) -> str:
    return _NUMERIC.sub(_as_iso, " ".join(translate_dates(text).split()))


def _as_iso(match: re.Match[str]) -> str:
    """With dots the day comes first. Otherwise it may be either way round, and is both."""
    first, second, year = int(match[1]), int(match[3]), match[4]
    readings = {(second, first)} | ({(first, second)} if match[2] != "." or second > 12 else set())
    dates = [f"{year}-{month:02}-{day:02}" for month, day in sorted(readings) if month <= 12]
    return " ".join(dates) or match[0]


def _read_relative(match: re.Match[str], on: date) -> Period:
    if match["near"]:
        return calendar_period("day", on, DAY_OFFSETS[match["near"]])
    if amount := match["ago"] or match["ahead"]:
        # "Two months ago" is a rough figure, so it covers half a unit on either side.
        count, unit = amount.rsplit(" ", 1)
        days = parse_number(count) * _ROUGH_DAYS[unit]
        middle, slack = on + (-days if match["ago"] else days) * DAY, _ROUGH_DAYS[unit] // 2 * DAY
        return Period(middle - slack, middle + slack)
    step, unit = _STEPS[match["step"]], match["unit"]
    if step and unit in WEEKDAYS:
        return adjacent_weekday(unit, on, step)
    return calendar_period(unit, on, step)


def _read_written(match: re.Match[str], on: date) -> list[Period]:
    iso_year, iso_month, iso_day, before, name, after, year, lone_year = match.groups()
    if lone_year:
        return [calendar_period("year", date(int(lone_year), 1, 1))]
    day, year = iso_day or before or after, iso_year or year
    if name and not (day or year):
        led = match.string[: match.start()].lower().endswith(("in ", "of ", "during "))
        # "May" and "march" are verbs too, and "Jan" is a name.
        if name.lower() not in MONTHS or not (led or (name.istitle() and match.start())):
            return []
    month = int(iso_month or MONTH_NUMBERS[name.lower()])
    periods = []
    for each in [int(year)] if year else range(on.year, on.year - _YEARS_BACK, -1):
        if 1000 <= each <= 9000:
            with suppress(ValueError):  # There is no such day.
                periods.append(written_period(each, month, day))
    return periods
