"""Answers any plain question about sales: a measure, filtered, grouped and ranked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, time
from decimal import Decimal
from typing import Any, Literal

from django.db.models import Case, Count, F, Func, Q, QuerySet, Sum, TextField, Value, When
from django.db.models.functions import Coalesce, ExtractHour
from django.utils import timezone

from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.filters import Filters, Named
from store_copilot.analytics.hours import WEEKDAYS
from store_copilot.analytics.numbers import known_sum, percent, rounded_or_none, trimmed
from store_copilot.analytics.selection import EVERYTHING, line_sums, product_days, shop_hours
from store_copilot.analytics.shares import CHARGES, NO_LOCATION, UNCATEGORISED
from store_copilot.analytics.stock import NO_SUPPLIER, products_of
from store_copilot.analytics.windows import Grain, Window, format_day
from tenants.scope import Scope, scoped

Measure = Literal[
    "revenue",
    "units",
    "orders",
    "average_order",
    "refunds",
    "discounts",
    "tax",
    "gross_profit",
    "margin",
]
Group = Literal[
    "product", "category", "supplier", "location", "day", "week", "month", "weekday", "hour", "name"
]
Order = Literal["highest", "lowest"]

RATIOS = ("average_order", "margin")  # Their parts do not add up to the whole.
GRAINS: tuple[Grain, ...] = ("day", "week", "month")
_ZERO = Decimal(0)


@dataclass(frozen=True)
class Sums:
    """Not yet rounded. None is unknown."""

    lines: int = 0
    unpriced: int = 0
    units: Decimal = _ZERO
    revenue: Decimal | None = None
    refunds: Decimal | None = None
    discounts: Decimal | None = None
    tax: Decimal | None = None
    costed_revenue: Decimal | None = None  # That whose cost is known.
    cost: Decimal | None = None
    refund_lines: int = 0  # Like the next two, counted only for the measure that needs it.
    orders: int = 0
    unnumbered: int = 0

    def __add__(self, other: "Sums") -> "Sums":
        pairs = ((getattr(self, x.name), getattr(other, x.name)) for x in fields(self))
        return Sums(*(b if a is None else a if b is None else a + b for a, b in pairs))

    def value(self, measure: Measure, currency: str) -> Decimal | None:
        if measure == "units":
            return trimmed(self.units)
        if measure == "orders":
            return None if self.unnumbered else Decimal(self.orders)
        profit = None if self.costed_revenue is None else self.costed_revenue - (self.cost or 0)
        if measure == "margin":
            return percent(profit, self.costed_revenue)
        if measure == "average_order":
            is_known = self.orders and not (self.unnumbered or self.unpriced)
            return rounded_or_none(
                (self.revenue or _ZERO) / self.orders if is_known else None, currency
            )
        refunds = None if self.revenue is None else self.refunds or _ZERO
        money = vars(self) | {"gross_profit": profit, "refunds": refunds}
        return rounded_or_none(money[measure] if self.lines else _ZERO, currency)


@dataclass(frozen=True)
class Row:
    name: str
    sums: Sums
    value: Decimal | None = None
    sku: str | None = None
    days: int = 1  # Its value is the average of so many.
    is_partial: bool = False  # A day, week or month that is not wholly on record.


@dataclass(frozen=True)
class SalesQuery:
    scope: Scope
    window: Window
    measure: Measure = "revenue"
    filters: Filters = field(default_factory=Filters)
    from_time: time | None = None
    to_time: time | None = None  # It is not included.

    @property
    def is_timed(self) -> bool:
        return bool(self.from_time or self.to_time)

    def total(self) -> Sums:
        return self._sums().get((), Sums())

    def rows(self, group: Group, coverage: Coverage) -> list[Row]:
        """Times in their own order, and anything else with the largest first."""
        found = list(self._rows(group, coverage))
        currency, is_ratio = self.scope.tenant.currency, self.measure in RATIOS
        for at, row in enumerate(found):
            value = row.sums.value(self.measure, currency)
            if value and row.days > 1 and not is_ratio:
                value = self.average(value, row.days)
            found[at] = replace(row, value=value)
        is_time = group in (*GRAINS, "weekday", "hour")
        return found if is_time else sorted(found, key=lambda x: (-(x.value or 0), x.name))

    def average(self, value: Decimal, count: Decimal | int) -> Decimal | None:
        if self.measure in ("units", "orders"):
            return trimmed(round(value / count, 1))
        return rounded_or_none(value / count, self.scope.tenant.currency)

    def open_days(self, coverage: Coverage) -> list[date]:
        """Those that the filters allow, on which the shop sold anything."""
        with scoped(self.scope):
            hours = shop_hours(self.scope, self.window).filter(self.filters.of_shop)
            return sorted(filter(coverage.has, hours.values_list("day", flat=True).distinct()))

    def untimed_lines(self) -> int:
        """Those that no hour or time of day can count."""
        with scoped(self.scope):
            hours = shop_hours(self.scope, self.window).filter(self.filters.of_shop, hour=None)
            return int(hours.aggregate(sum=Sum("lines", default=0))["sum"])

    def _rows(self, group: Group, coverage: Coverage) -> Iterable[Row]:
        if group == "product":
            return self._product_rows()
        if group == "name":
            parts = (part for each in self.filters.include for part in each.parts or (each,))
            return (Row(x.name, self._only(x).total()) for x in dict.fromkeys(parts))
        if group == "hour":
            hours = self._sums("hour")
            found = sorted(hour for (hour,) in hours if hour is not None)
            return (Row(f"{x:02}:00 to {x + 1:02}:00", hours[x,]) for x in found)
        if group == "location":
            return (Row(name or NO_LOCATION, x) for (name,), x in self._sums("location").items())
        if group in ("category", "supplier"):
            blank = UNCATEGORISED if group == "category" else NO_SUPPLIER
            named = defaultdict[str, Sums](Sums)
            for (name, is_charge), sums in self._sums(
                f"product__{group}", "product__is_charge"
            ).items():
                named[CHARGES if is_charge else name or blank] += sums
            return (Row(name, sums) for name, sums in named.items())
        return self._calendar_rows(group, coverage)

    def _only(self, name: Named) -> "SalesQuery":
        others = tuple(each for each in self.filters.include if each.sort != name.sort)
        return replace(self, filters=replace(self.filters, include=(*others, name)))

    def _product_rows(self) -> Iterable[Row]:
        """Goods that were sold, or are in stock and so could have been."""
        sold = self._sums("product")
        goods = products_of(self.scope).filter(self.filters.of_products())
        with scoped(self.scope):
            listed = list(goods.values_list("pk", "sku", "name", "stock"))
        return (
            Row(name, sold.get((pk,), Sums()), sku=sku)
            for pk, sku, name, stock in listed
            if (pk,) in sold or stock
        )

    def _calendar_rows(self, group: Group, coverage: Coverage) -> Iterable[Row]:
        sold, days = self._sums("day"), self.open_days(coverage)
        by_part = defaultdict[Any, list[date]](list)
        grain = next((each for each in GRAINS if each == group), None)
        for day in days:
            by_part[Window.around(day, grain) if grain else day.weekday()].append(day)
        unfinished = coverage.unfinished_day
        for part, own in by_part.items() if grain else sorted(by_part.items()):
            if not grain:
                own = [day for day in own if day != unfinished] or own
            sums = sum((sold.get((day,), Sums()) for day in own), Sums())
            if not grain:
                yield Row(WEEKDAYS[part], sums, days=len(own))
                continue
            known = part.within(self.window).within(coverage.period)
            is_whole = len(coverage.days_in(known)) == part.days and unfinished not in own
            name = f"{part.start:%A} {format_day(part.start)}" if grain == "day" else known.label
            name = f"{part.start:%B %Y}" if grain == "month" and known == part else name
            yield Row(name, sums, is_partial=not is_whole)

    def _sums(self, *keys: str) -> dict[tuple[Any, ...], Sums]:
        counts_orders = self.measure in ("orders", "average_order")
        by_line = counts_orders or self.measure == "refunds" or self.is_timed or "hour" in keys
        source = line_sums if by_line else product_days
        rows: QuerySet[Any] = source(self.scope, self.window, EVERYTHING)
        rows = rows.filter(
            self.filters.of_shop, self.filters.of_products("product__"), self._clock()
        )
        has_cost = Q(product__cost__isnull=False)
        sums: dict[str, Any] = {
            "lines": Sum("lines"),
            "unpriced": Sum("unpriced"),
            "units": Sum("quantity", filter=Q(product__is_charge=False), default=_ZERO),
            "revenue": Sum("amount"),
            "refunds": Sum("refunded"),
            "discounts": Sum("discount"),
            "tax": Sum("tax"),
            "costed": Sum(Case(When(has_cost, "amount"), default="costed_amount")),
            "own_cost": Sum("cost", filter=Q(amount__isnull=False)),
            "usual_cost": Sum(F("uncosted_quantity") * F("product__cost")),
        }
        if by_line:
            sums["refund_lines"] = Count("refunded")
        if counts_orders:
            paid = Q(worth__gt=0)
            rows = rows.alias(worth=Coalesce("amount", "quantity"))
            one = Func(
                F("day"), F("location"), F("order"), function="ROW", output_field=TextField()
            )
            sums["orders"] = Count(one, distinct=True, filter=paid)
            sums["unnumbered"] = Count("pk", filter=paid & Q(order=""))
        with timezone.override(self.scope.tenant.zone), scoped(self.scope):
            rows = rows.annotate(
                all=Value(1), **({"hour": ExtractHour("sold_at")} if by_line else {})
            )
            named = {f"sum_{name}": each for name, each in sums.items()}
            found = list(rows.values_list(*keys, "all").annotate(**named))
        return {
            row[: len(keys)]: _as_sums(row[len(keys) + 1 :]) for row in found if row[len(keys) + 1]
        }

    def _clock(self) -> Q:
        after = Q(sold_at__time__gte=self.from_time) if self.from_time else Q()
        before = Q(sold_at__time__lt=self.to_time) if self.to_time else Q()
        is_overnight = self.from_time and self.to_time and self.to_time < self.from_time
        return after | before if is_overnight else after & before


def _as_sums(row: Sequence[Any]) -> Sums:
    figures: list[Any] = [*row[:8], known_sum(*row[8:10]), *row[10:]]
    return Sums(*figures)


def ranked(rows: Sequence[Row], order: Order) -> list[Row]:
    """Without what is unknown, and without part of a day, week or month beside whole ones."""
    known = [row for row in rows if row.value is not None and row.name != CHARGES]
    whole = [row for row in known if not row.is_partial] or known
    return sorted(whole, key=lambda row: (row.value or 0) * (-1 if order == "highest" else 1))
