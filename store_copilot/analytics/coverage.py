"""Which days' sales are on record. Of any other day nothing is known: it is not a day of zero."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import groupby

from django.db.models import Max, Min

from store_copilot.analytics.selection import shop_hours
from store_copilot.analytics.windows import Window
from store_copilot.models import Import
from tenants.scope import Scope, scoped

MAX_CLOSED_DAYS = 3  # Between two imports, no more than these are taken for days of closing.
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Coverage:
    scope: Scope
    location: str | None
    period: Window | None  # From the first sale to the last.
    gaps: tuple[Window, ...] = ()  # Within it, and in no import.
    last_hour: int | None = None  # Of the last sale, if its day had not ended when it came in.

    @classmethod
    def of(cls, scope: Scope, location: str | None = None) -> "Coverage":
        # A mistyped year must not make every day until then a day of no sales.
        hours = shop_hours(scope, None, location).filter(day__lte=scope.tenant.today() + _DAY)
        batches = Import.objects.filter(tenant=scope.tenant_id).exclude(kind=Import.Kind.CATALOGUE)
        with scoped(scope):
            ends = hours.aggregate(start=Min("day"), end=Max("day"))
            if ends["start"] is None:
                return cls(scope, location, None)
            spans = list(batches.values_list("start", "end").annotate(Max("created_at")))
            last_hour = hours.filter(day=ends["end"]).aggregate(hour=Max("hour"))["hour"]
        gaps, reached = [], ends["start"]
        for start, end, _ in sorted(spans):
            if (start - reached).days > MAX_CLOSED_DAYS + 1:
                gaps.append(Window(reached + _DAY, start - _DAY))
            reached = max(reached, end)
        midnight = datetime.combine(ends["end"] + _DAY, time.min, scope.tenant.zone)
        is_over = any(end >= ends["end"] and at >= midnight for _, end, at in spans)
        return cls(scope, location, Window(**ends), tuple(gaps), None if is_over else last_hour)

    @property
    def unfinished_day(self) -> date | None:
        """The last day on record, if more of its sales may be still to come."""
        last = self.period.end if self.period else None
        return last if self.last_hour is not None or last == self.scope.tenant.today() else None

    def has(self, day: date) -> bool:
        inside = self.period is not None and day in self.period
        return inside and not any(day in gap for gap in self.gaps)

    def days_in(self, window: Window) -> list[date]:
        known = window.within(self.period)
        return list(filter(self.has, known.dates())) if known else []

    def like_for_like(self, window: Window, other: Window) -> tuple[Window, Window] | None:
        """The longest parts of the two that are on record, as far into the one as the other.

        Two periods that are over and wholly on record stay as they are, whatever their lengths.
        """
        own, others = self.days_in(window), self.days_in(other)
        is_whole = (len(own), len(others)) == (window.days, other.days)
        if not is_whole or (window.days < other.days and window.end >= self.scope.tenant.today()):
            shift = other.start - window.start
            common = sorted(set(own) & {day - shift for day in others})
            runs = groupby(enumerate(common), key=lambda pair: pair[1] - pair[0] * _DAY)
            run = max(([day for _, day in days] for _, days in runs), key=len, default=None)
            if run is None:
                return None
            window, other = Window(run[0], run[-1]), Window(run[0] + shift, run[-1] + shift)
        return self.cut_like(other, window), self.cut_like(window, other)

    def cut_like(self, window: Window, other: Window) -> Window:
        """`other`, to end at the same hour, if `window` ends on a day that is partly on record."""
        if self.period is None or self.last_hour is None or window.end != self.period.end:
            return other
        last_day = shop_hours(self.scope, Window(other.end, other.end), self.location)
        with scoped(self.scope):
            goes_on = last_day.filter(hour__gt=self.last_hour).exists()
        return replace(other, until=self.last_hour + 1) if goes_on else other

    def note(self, window: Window) -> str | None:
        """Says which of a window's days are not on record, if some are and some are not."""
        if (known := window.within(self.period)) is None:
            return None
        if gaps := [part.label for gap in self.gaps if (part := gap.within(known))]:
            return f"No sales have been imported for {', or for '.join(gaps[:5])}."
        return None if known == window else f"Of {window.label}, only {known.label} is on record."
