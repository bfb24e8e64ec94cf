"""Periods of whole days in the shop's own calendar."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

from tenants.errors import Invalid

Grain = Literal["day", "week", "month", "year"]

FIRST_DAY, LAST_DAY = date(1900, 1, 1), date(2199, 12, 31)
DEFAULT_DAYS = 30
MAX_DAYS = 36_600
_DAY = timedelta(days=1)
_STEPS: dict[Grain, relativedelta] = {
    "day": relativedelta(days=1),
    "week": relativedelta(days=1, weekday=0),
    "month": relativedelta(months=1, day=1),
    "year": relativedelta(years=1, month=1, day=1),
}


@dataclass(frozen=True)
class Window:
    """A range of dates. Both ends are included."""

    start: date
    end: date
    until: int | None = None  # The hour at which its last day ends, if that is early.

    @classmethod
    def around(cls, day: date, grain: Grain) -> "Window":
        """The whole day, week from Monday, month or year."""
        after = day + _STEPS[grain]
        return cls(after - relativedelta(**{f"{grain}s": 1}), after - _DAY)  # type: ignore[arg-type]

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def dates(self) -> Iterator[date]:
        return (self.start + offset * _DAY for offset in range(self.days))

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    @property
    def label(self) -> str:
        """Such as "1 to 31 December 2010"."""
        start, last = self.start, format_day(self.end)
        last += "" if self.until is None else f" at {self.until:02}:00"
        if start == self.end:
            return last
        if start.year != self.end.year:
            return f"{format_day(start)} to {last}"
        if start.month != self.end.month:
            return f"{start.day} {start:%B} to {last}"
        return f"{start.day} to {last}"

    @property
    def previous(self) -> "Window":
        """As many days just before, or as many calendar months if this is whole months."""
        after = self.end + _DAY
        if self.start.day == after.day == 1:
            return Window(self.start - relativedelta(after, self.start), self.start - _DAY)
        return Window(self.start - self.days * _DAY, self.start - _DAY)

    @property
    def last_year(self) -> "Window":
        """The same dates a year earlier. Whole months stay whole, leap day or not."""
        year, after = relativedelta(years=1), self.end + _DAY
        whole = self.start.day == after.day == 1
        return Window(self.start - year, after - year - _DAY if whole else self.end - year)

    def within(self, other: "Window | None") -> "Window | None":
        """The intersection of the two, if any."""
        if other is None or other.end < self.start or self.end < other.start:
            return None
        return Window(max(self.start, other.start), min(self.end, other.end))

    @property
    def grain(self) -> Grain:
        """The step that gives a readable number of points."""
        if self.days <= 92:
            return "day"
        if self.days <= 26 * 7 + 2:
            return "week"
        return "month" if self.days <= 6 * 366 else "year"

    def parts(self) -> Iterator["Window"]:
        """Its days, weeks from Monday, months or years. The first and last may be cut short."""
        start, step = self.start, _STEPS[self.grain]
        while start <= self.end:
            following = start + step
            yield Window(start, min(following - _DAY, self.end))
            start = following


def format_day(day: date) -> str:
    """Such as "1 December 2010"."""
    return f"{day.day} {day:%B %Y}"


def resolve_window(
    today: date, start: date | None = None, end: date | None = None, days: int | None = None
) -> Window:
    """The window that was asked for, by default the last 30 days, or `Invalid`."""
    for day in (start, end):
        if day and not FIRST_DAY <= day <= LAST_DAY:
            raise Invalid(
                f"{day} is out of range. Use a date from {FIRST_DAY.year} to {LAST_DAY.year}."
            )
    if days is not None and not (start and end):  # Two dates say it exactly.
        if not 1 <= days <= MAX_DAYS:
            raise Invalid(f"The number of days must be from 1 to {MAX_DAYS:,}.")
        end = start + (days - 1) * _DAY if start else end or today
        return Window(end - (days - 1) * _DAY, end)
    end = end or max(today, start or today)
    start = start or end - (DEFAULT_DAYS - 1) * _DAY
    if start > end:
        raise Invalid(f"The start, {start}, is after the end, {end}.")
    return Window(start, end)
