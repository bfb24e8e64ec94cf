"""Decides what a file says of the sales on record that it lacks, and asks where it cannot tell."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Protocol

from django.db.models import Max, Min

from store_copilot.analytics.numbers import format_count, format_money
from store_copilot.analytics.windows import format_day
from store_copilot.importing.order_history import (
    Order,
    Version,
    amount_of,
    look_alike,
    microseconds,
    pair_orders,
    replay,
)
from store_copilot.importing.reconcile import DayRecord
from store_copilot.importing.records import Line, SkippedRow, Undecided
from store_copilot.importing.result import Changes
from store_copilot.models import Import, SaleLine
from tenants.scope import Scope

ANSWERS = [
    ("replace", "This file is right"),
    ("keep", "What is on record is right"),
    ("add", "Both: add what is not on record"),
]
_MIN_STRANGERS = 3


class OverlapRule(Protocol):
    """How one kind of source treats the sales on record."""

    def day_of(self, line: Line) -> date:
        """The day under which a line is stated."""

    def complete(
        self,
        record: DayRecord,
        orders: list[Order],
        skipped: Sequence[SkippedRow],
        changes: Changes,
    ) -> list[Order]:
        """All that it says of a day: its orders, and those that it takes for deleted."""

    def is_news(self, record: DayRecord, orders: list[Order]) -> bool:
        """Whether to keep a statement that changes no sale."""

    def check(self, changes: Changes) -> None:
        """Raises `Undecided` if the days together leave a doubt."""


class FileOverlap:
    """A file may be from one till of several, so an order that it lacks stays by default."""

    def __init__(
        self,
        scope: Scope,
        batch: Import,
        lines: Sequence[Line],
        product_ids: Sequence[int],
        places: set[str],
    ) -> None:
        assert batch.as_of
        self._batch, self._as_of, self._currency = batch, batch.as_of, scope.tenant.currency
        self._places = places
        # A file's first and last day may be cut short. On these, its first and last sale.
        self._first, self._last = (
            choose((microseconds(x.sold_at) for x in lines if x.day == day), default=0)
            // 60_000_000
            for choose, day in ((min, batch.start), (max, batch.end))
        )
        self._redated: dict[str, date] = {}  # Orders to which a later export gave another day.
        self._moved: set[tuple[date, str]] = set()  # Orders to which this file gives another.
        self._find_moved(scope, lines, product_ids)
        self._differing: list[date] = []
        self._lacking = self._extra = Decimal(0)
        self._strangers, self._familiar = Counter[date](), Counter[date]()

    def _find_moved(self, scope: Scope, lines: Sequence[Line], product_ids: Sequence[int]) -> None:
        """An order's date was corrected if its number and lines are on record for another day."""
        period = self._batch.start, self._batch.end
        recorded = SaleLine.objects.filter(tenant=scope.tenant_id, day__range=period)
        recorded = recorded.exclude(order="")
        if "" not in self._places:
            recorded = recorded.filter(location__in=["", *self._places])
        days: dict[str, date] = {}
        if not recorded.exists() or any(
            days.setdefault(x.order, x.day) != x.day for x in lines if x.order
        ):
            return  # This till uses its numbers again.
        once = recorded.values("order").annotate(first=Min("day"), last=Max("day"))
        moved, shared = set(), 0
        for number, first, last in once.values_list("order", "first", "last").iterator():
            shared += number in days
            if first == last != days.get(number, first):
                moved.add(number)
        sold = defaultdict[str, list[tuple[int, Decimal, Decimal | None]]](list)
        for line, product in zip(lines, product_ids, strict=True):
            if line.order in moved:
                sold[line.order].append((product, line.quantity, line.amount))
        rows = recorded.filter(order__in=moved, batch__as_of__isnull=False)
        held, found = defaultdict[str, list[object]](list), {}
        for number, day, as_of, *figures in rows.values_list(
            "order", "day", "batch__as_of", "product", "quantity", "amount"
        ):
            held[number].append(tuple(figures))
            found[number] = day, as_of
        alike = {number for number in found if set(held[number]) == set(sold[number])}
        if self._batch.overlap == "add" or 2 * len(moved - alike) >= shared:
            return  # The numbers are another till's, and a few orders are alike by chance.
        for number in alike:
            day, as_of = found[number]
            if as_of and as_of > self._as_of:
                self._redated[number] = day
            else:
                self._moved.add((day, number))

    def day_of(self, line: Line) -> date:
        return self._redated.get(line.order, line.day)

    def complete(
        self,
        record: DayRecord,
        orders: list[Order],
        skipped: Sequence[SkippedRow],
        changes: Changes,
    ) -> list[Order]:
        if not record.statements:
            return orders
        versions = replay(record.statements)
        found, others = pair_orders(orders, versions)
        others = [version for version in others if self._covers(version.order.location)]
        self._count_strangers(record.day, orders, found, others)
        unread = {x.order.casefold() for x in skipped if not x.is_cancelled}
        lacking = [x for x in others if x.order.lines and x.order.number.casefold() not in unread]
        # It agrees with deletions of unnumbered lines, which so outlast an undo of their own file.
        gone = [x.order for x in others if not (x.order.lines or x.order.is_numbered)]
        extra = [x for x, old in zip(orders, found, strict=True) if not (old or x.is_numbered)]
        has_unnumbered = any(not order.is_numbered for order in orders) or any(
            row.is_cancelled and not row.order for row in skipped
        )
        disputed = [x for x in lacking if has_unnumbered and self._is_disputed(record.day, x)]
        if self._differs(record.day, disputed, extra, versions):
            self._differing.append(record.day)
            self._lacking += amount_of(x.order.lines[0] for x in disputed)
            self._extra += amount_of(order.lines[0] for order in extra)
            if self._batch.overlap == "keep":
                left_out = set(map(id, extra))
                orders = [order for order in orders if id(order) not in left_out]
        replaced = set(map(id, disputed)) if self._batch.overlap == "replace" else set()
        for version in lacking:
            is_moved = (record.day, version.order.number) in self._moved
            if is_moved or self._batch.overlap == "mirror" or id(version) in replaced:
                gone.append(version.order.deleted())
            else:
                changes.missing.add(amount_of(version.order.lines))
        return orders + gone

    def _covers(self, location: str) -> bool:
        return not location or location in self._places or "" in self._places

    def _is_disputed(self, day: date, version: Version) -> bool:
        """Whether it is an unnumbered line from a time that the file covers."""
        minute = version.order.lines[0].minute
        is_before = day == self._batch.start and minute < self._first
        is_after = day == self._batch.end and self._last and minute > self._last
        return not version.order.is_numbered and not (minute and (is_before or is_after))

    def _differs(
        self, day: date, disputed: list[Version], extra: list[Order], versions: list[Version]
    ) -> bool:
        """A later export that only has more, or an earlier one that only has less, does not."""
        if any(version.export.as_of <= self._as_of for version in disputed):
            return True
        later = [
            x.order.lines[0].minute if x.export.start == day else 0
            for x in versions
            if x.export.as_of > self._as_of
            and not x.order.number
            and self._covers(x.order.location)
        ]
        begins = min(later, default=None)
        return begins is not None and any(x.lines[0].minute >= begins for x in extra)

    def _count_strangers(
        self, day: date, orders: list[Order], found: list[list[Version]], others: list[Version]
    ) -> None:
        """Orders that have nothing but their number in common with one on record."""
        numbers = {x.order.key for x in others if x.order.is_numbered and x.order.lines}
        for order, old in zip(orders, found, strict=True):
            live = [x.order for x in old if x.order.lines]
            if order.is_numbered and order.lines and (live or order.key in numbers):
                is_familiar = any(x.lines == order.lines or look_alike(x, order) for x in live)
                (self._familiar if is_familiar else self._strangers)[day] += 1

    def is_news(self, record: DayRecord, orders: list[Order]) -> bool:
        return True

    def check(self, changes: Changes) -> None:
        if self._batch.overlap:
            return
        if self._differing:
            lacking, extra = (format_money(x, self._currency) for x in (self._lacking, self._extra))
            days = format_count(len(self._differing), "day")
            raise Undecided(
                "This file and the sales on record differ on "
                f"{days}, from {format_day(self._differing[0])}: {lacking} is only on record, and "
                f"{extra} only in the file. With no order numbers, a correction looks like "
                "another sale. Which is right?",
                "overlap",
                ANSWERS,
            )
        replaces = changes.changed.orders or changes.outdated.orders
        # Only days on which they prevail count: a till's own earlier days are familiar.
        strangers = sum(n for day, n in self._strangers.items() if n > self._familiar[day])
        if replaces and strangers >= _MIN_STRANGERS:
            raise Undecided(
                f"{strangers:,} orders in this file have the numbers of quite different "
                "orders on record. They may be corrections, or another till's. Which is right?",
                "overlap",
                ANSWERS,
            )
