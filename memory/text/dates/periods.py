"""Calendar arithmetic. Weeks start on Monday, and a period includes its first and last day.

A date beyond the calendar raises `ValueError` or `OverflowError`.
"""

from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta, weekday

from memory.text.dates.words import WEEKDAY_NUMBERS, parse_number

Span = tuple[date, date]

DAY = timedelta(days=1)
UNIT_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(days=7),
    "fortnight": relativedelta(days=14),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}


@dataclass(frozen=True)
class Period:
    """A `rolling` period was asked for as so many days up to today."""

    start: date
    end: date
    rolling: bool = False

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def span(self) -> Span:
        return self.start, self.end


def calendar_period(unit: str, day: date, offset: int = 0) -> Period:
    """The day, week, month, quarter or year that holds `day`, or the one `offset` after it.

    The unit may also be a part of that week: "weekend", or a weekday's name.
    """
    if unit == "weekend":
        sunday = calendar_period("week", day, offset).end
        return Period(sunday - DAY, sunday)
    if unit in WEEKDAY_NUMBERS:
        day = calendar_period("week", day, offset).start + WEEKDAY_NUMBERS[unit] * DAY
        return Period(day, day)
    if unit == "fortnight":
        raise ValueError("A fortnight has no place in the calendar.")
    start = {
        "week": day - day.weekday() * DAY,
        "month": day.replace(day=1),
        "quarter": date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
        "year": date(day.year, 1, 1),
    }.get(unit, day) + UNIT_LENGTHS[unit] * offset
    return Period(start, start + UNIT_LENGTHS[unit] - DAY)


def rolling_period(unit: str, today: date, count: int = 1) -> Period:
    """So many units, ending today."""
    return Period(today - UNIT_LENGTHS[unit] * count + DAY, today, rolling=True)


def adjacent_weekday(name: str, day: date, direction: int) -> Period:
    """The nearest such weekday before `day` (-1) or after it (1), and never `day` itself."""
    found = day + relativedelta(days=direction, weekday=weekday(WEEKDAY_NUMBERS[name], direction))
    return Period(found, found)


def written_period(year: int, month: int, day: str | None) -> Period:
    """That day, such as "3rd", or with none the whole month."""
    return calendar_period("day" if day else "month", date(year, month, parse_number(day)))
