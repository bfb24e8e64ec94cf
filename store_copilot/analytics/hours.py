"""When the shop is busy, by weekday and hour in its own zone."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from django.db.models import Sum

from store_copilot.analytics.numbers import trimmed
from store_copilot.analytics.selection import shop_hours
from store_copilot.analytics.windows import Window
from tenants.scope import Scope, scoped

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Slot:
    """One hour of one weekday, with its average count."""

    weekday: int  # Monday is 0.
    hour: int
    average: Decimal

    @property
    def day_name(self) -> str:
        return WEEKDAYS[self.weekday]

    @property
    def hours(self) -> str:
        return f"{self.hour:02}:00 to {self.hour + 1:02}:00"


@dataclass(frozen=True)
class BusyHours:
    """Averages over the days with sales, since a window seldom has as many of each weekday."""

    counts: Literal["orders", "lines"]  # Sale lines, where some have no order number.
    slots: tuple[Slot, ...]  # The busiest first. Empty if no sale has a time.
    by_hour: Mapping[int, Decimal]
    by_weekday: Mapping[int, Decimal]  # With the sales that have no time.
    untimed: int  # Lines that are in no hour.

    @property
    def noun(self) -> str:
        return "order" if self.counts == "orders" else "sale line"


def busy_hours(scope: Scope, window: Window, location: str | None = None) -> BusyHours:
    with scoped(scope):
        hours = shop_hours(scope, window, location).values_list("day", "hour")
        rows = list(hours.annotate(Sum("orders"), Sum("lines"), Sum("unnumbered")))
    numbered = not any(row[-1] for row in rows)
    in_slot: Counter[tuple[int, int]] = Counter()
    in_hour: Counter[int] = Counter()
    on_weekday: Counter[int] = Counter()
    days: dict[int, set[date]] = defaultdict(set)
    timed: dict[int, set[date]] = defaultdict(set)
    for day, hour, orders, lines, _ in rows:
        if count := orders if numbered else lines:
            on_weekday[day.weekday()] += count
            days[day.weekday()].add(day)
            if hour is not None:
                in_slot[day.weekday(), hour] += count
                in_hour[hour] += count
                timed[day.weekday()].add(day)
    slots = [Slot(at, hour, _average(n, len(timed[at]))) for (at, hour), n in in_slot.items()]
    timed_days = sum(map(len, timed.values()))
    return BusyHours(
        counts="orders" if numbered else "lines",
        slots=tuple(sorted(slots, key=lambda slot: (-slot.average, slot.weekday, slot.hour))),
        by_hour={hour: _average(n, timed_days) for hour, n in sorted(in_hour.items())},
        by_weekday={at: _average(n, len(days[at])) for at, n in sorted(on_weekday.items())},
        untimed=sum(lines for _, hour, _, lines, _ in rows if hour is None),
    )


def _average(count: int, days: int) -> Decimal:
    average = Decimal(count) / days
    # One sale in many days must not read as none.
    places = 1 if average >= Decimal("0.05") else -average.adjusted()
    return trimmed(average.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP))
