"""Imports an export of sales, from a file or a database, all or none."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import Max, Min, Sum

from store_copilot.analytics.numbers import format_count, known_sum, rounded_or_none
from store_copilot.importing import matching
from store_copilot.importing.locations import LocationNames
from store_copilot.importing.order_history import (
    CANCELLED,
    Entry,
    Export,
    Order,
    Version,
    amount_of,
    figure_text,
    microseconds,
    pair_orders,
    replay,
)
from store_copilot.importing.overlap import FileOverlap, OverlapRule
from store_copilot.importing.reconcile import DayRecord, Reconciler
from store_copilot.importing.records import Line, SkippedRow, nothing_readable_error
from store_copilot.importing.result import ImportResult
from store_copilot.models import Import, ShopHour
from store_copilot.sales import lock_sales
from tenants.audit import audit
from tenants.scope import Scope, scoped
from tenants.text import storable

_UNSAVED = 2**62  # The id of a dry run's batch, which like a real one's is the highest.


def import_lines(
    scope: Scope,
    lines: Sequence[Line],
    *,
    name: str,
    skipped: Sequence[SkippedRow] = (),
    latest: datetime | None = None,
    overlap: str | None = None,
    dry_run: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> ImportResult:
    """Import a file's sales. `latest` is the last moment that it mentions.

    Where it and the record differ and nothing says which is right, it raises `Undecided`, and
    `overlap` is the answer.
    """
    if not (period := _period_of(lines, skipped)):
        raise nothing_readable_error("sale", skipped)
    batch = Import(
        tenant_id=scope.tenant_id,
        kind=Import.Kind.SALES.value,
        name=storable(name)[:255],
        start=period[0],
        end=period[1],
        as_of=_exported_after(scope, lines, latest or _start_of(scope, period[1])),
        overlap=overlap or "",
    )
    with scoped(scope), transaction.atomic():
        if not dry_run:
            lock_sales(scope)
        _date_as_answered(batch)
        export = SalesImport(scope, batch, lines, skipped, dry_run=dry_run)
        rule = FileOverlap(scope, batch, lines, export.product_ids, export.places)
        result = export.run(rule, progress)
        if dry_run:
            return result
        if not export.changed_days and _is_a_repeat(batch):
            transaction.set_rollback(True)
            return replace(result, batch_id=None)
        audit(scope, "sales.imported", batch.pk, imported=batch.imported, skipped=batch.skipped)
    return result


def _period_of(lines: Sequence[Line], skipped: Sequence[SkippedRow]) -> tuple[date, date] | None:
    days = {x.day for x in lines} | {x.day for x in skipped if x.is_cancelled and x.day}
    return (min(days), max(days)) if days else None


def _start_of(scope: Scope, day: date) -> datetime:
    return datetime.combine(day, time.min, scope.tenant.zone)


def _last_possible_day(scope: Scope) -> date:
    """A till in another time zone may be a day ahead."""
    return scope.tenant.today() + timedelta(days=1)


def _exported_after(scope: Scope, lines: Sequence[Line], latest: datetime) -> datetime:
    """A date that is yet to come is mistyped, and would make every later export seem older."""
    last_day = _last_possible_day(scope)
    if latest.astimezone(scope.tenant.zone).date() <= last_day:
        return latest
    moments = (x.sold_at or _start_of(scope, x.day) for x in lines if x.day <= last_day)
    return max(moments, default=_start_of(scope, scope.tenant.today()))


def _date_as_answered(batch: Import) -> None:
    """The owner's word that a file is the later or the earlier one outweighs its last sale."""
    assert batch.as_of
    others = Import.objects.filter(
        tenant=batch.tenant_id, start__lte=batch.end, end__gte=batch.start
    )
    dates = others.aggregate(
        first=Min("as_of", default=batch.as_of), last=Max("as_of", default=batch.as_of)
    )
    if batch.overlap in ("replace", "mirror"):
        batch.as_of = max(batch.as_of, dates["last"])
    elif batch.overlap == "keep":
        batch.as_of = min(batch.as_of, dates["first"] - timedelta(microseconds=1))


def _is_a_repeat(batch: Import) -> bool:
    """The same file again is not recorded, so that one undo takes its sales away."""
    fields = ("tenant_id", "kind", "rows", "skipped", "net_total", "start", "end")
    alike = Import.objects.filter(**{name: getattr(batch, name) for name in fields})
    return alike.exclude(pk=batch.pk).exists()


class SalesImport:
    """One export's way into the record. Use it inside a scope, and under `lock_sales`.

    Attributes:
        product_ids: Each line's product.
        places: The export's locations, by the shop's names for them.
        changed_days: The days on which a sale line changed.
        stated_days: The days of which the export's statement was recorded.
    """

    def __init__(
        self,
        scope: Scope,
        batch: Import,
        lines: Sequence[Line],
        skipped: Sequence[SkippedRow],
        *,
        dry_run: bool,
    ) -> None:
        self._scope, self._batch, self._lines, self._skipped = scope, batch, lines, skipped
        self._dry_run = dry_run
        amounts = [line.amount for line in lines if line.amount is not None]
        self._unpriced = len(lines) - len(amounts) if amounts else 0
        batch.net_total = sum(amounts, Decimal(0)) if amounts or not lines else None
        batch.rows, batch.skipped, batch.imported = len(lines) + len(skipped), len(skipped), 0
        self._locations = LocationNames(scope)
        self._moved = matching.match_locations(scope, batch, lines, self._locations)
        self.places = {self._locations.name(line.location) for line in lines}
        batch.renames = self._locations.renames_of(self.places)
        self._period = _period_of(lines, skipped) or (batch.start, batch.end)
        matched = matching.match_products(scope, lines)
        on_record = self.places | {each.recorded for each in self._moved}
        self._renamed = matching.match_renamed_products(scope, batch, lines, matched, on_record)
        self._new = matched.new
        if dry_run:
            matched.ids.update({x.sku_key: -at for at, x in enumerate(matched.new, start=1)})
        else:
            batch.save()
            matching.save_products(batch, matched, self._renamed)
        self.product_ids = [matched.ids[key] for key in matched.keys]
        self.changed_days: set[date] = set()
        self.stated_days: set[date] = set()
        assert batch.as_of
        self._export = Export(
            batch.as_of, batch.pk or _UNSAVED, batch.overlap, batch.kind, batch.start
        )
        self._reconciler = Reconciler(scope, self._locations, dry_run=dry_run)

    def run(
        self, rule: OverlapRule, progress: Callable[[float], None] = lambda share: None
    ) -> ImportResult:
        batch, reconciler = self._batch, self._reconciler
        rows = defaultdict[date, list[int]](list)
        skips = defaultdict[date | None, list[SkippedRow]](list)
        for at, line in enumerate(self._lines):
            rows[rule.day_of(line)].append(at)
        for row in self._skipped:
            skips[row.day].append(row)
        days = {
            day for day in (*reconciler.days, *skips) if day and batch.start <= day <= batch.end
        }
        days |= rows.keys()
        before = self._revenue()
        for done, day in enumerate(sorted(days), start=1):
            orders = self._orders_of(rows.pop(day, []), skips[day], skips[None])
            self._state_day(reconciler.read_day(day), orders, skips[day], rule)
            progress(done / len(days))
        renamed = self._locations.days_at(each.recorded for each in self._moved if each.is_later)
        for day in sorted(renamed & reconciler.days - days):
            reconciler.rework(day)
        rule.check(reconciler.changes)
        reconciler.finish()
        batch.imported = min(reconciler.changes.lines_added, len(self._lines))
        batch.duplicates = len(self._lines) - batch.imported
        if not self._dry_run:
            batch.save()
        return self._result(before)

    def _orders_of(
        self, rows: list[int], skipped: list[SkippedRow], undated: list[SkippedRow]
    ) -> list[Order]:
        """One day's orders, under the export's own names for their locations."""
        name = self._locations.name
        lines = defaultdict[tuple[str, str], list[Entry]](list)
        heads: dict[tuple[str, str], Order] = {}
        orders = []
        for at in rows:
            x = self._lines[at]
            figures = map(figure_text, (x.quantity, x.amount, x.discount, x.tax, x.cost))
            entry = Entry(self.product_ids[at], microseconds(x.sold_at), *figures)
            if not x.order:
                orders.append(Order("", x.location, (entry,)))
                continue
            lines[key := (x.order.casefold(), name(x.location))].append(entry)
            if x.is_cumulative or key not in heads:
                refunded = -float((x.amount or 0) + (x.tax or 0)) if x.is_cumulative else 0
                heads[key] = Order(x.order, x.location, (), refunded)
        for row in skipped:
            if row.is_cancelled and row.order:
                key = row.order.casefold(), name(row.location)
                heads.setdefault(key, Order(row.order, row.location, (), CANCELLED))
        unread = {row.order.casefold() for row in (*skipped, *undated) if not row.is_cancelled}
        return orders + [
            head._replace(lines=tuple(sorted(lines[key])), is_partial=key[0] in unread)
            for key, head in heads.items()
        ]

    def _state_day(
        self, record: DayRecord, given: list[Order], skipped: list[SkippedRow], rule: OverlapRule
    ) -> None:
        name, reconciler = self._locations.name, self._reconciler
        orders = [order._replace(location=name(order.location)) for order in given]
        spelling = {x.location: y.location for x, y in zip(orders, given, strict=True)}
        orders = rule.complete(record, orders, skipped, reconciler.changes)
        versions = replay([*record.statements, (self._export, orders)])
        if record.statements:
            self._count_outdated(orders, versions)
        if reconciler.write_day(record.day, versions):
            self.changed_days.add(record.day)
        if orders and (record.day in self.changed_days or rule.is_news(record, orders)):
            self.stated_days.add(record.day)
            own = [x._replace(location=spelling.get(x.location, x.location)) for x in orders]
            reconciler.save_statement(record, self._export, own)

    def _count_outdated(self, orders: list[Order], versions: list[Version]) -> None:
        def sold(lines: Sequence[Entry]) -> list[tuple[int, str]]:
            return sorted((line.product, line.quantity) for line in lines)

        others = [version for version in versions if version.export != self._export]
        for order, found in zip(orders, pair_orders(orders, others).found, strict=True):
            lines = [line for version in found for line in version.order.lines]
            if not found or order.is_partial or not order.is_numbered:
                continue
            amount = amount_of(order.lines)
            if sold(lines) != sold(order.lines) or amount not in (amount_of(lines), 0):
                self._reconciler.changes.outdated.add(amount - amount_of(lines))

    def _revenue(self) -> Decimal | None:
        hours = ShopHour.objects.filter(tenant=self._scope.tenant_id, day__range=self._period)
        return known_sum(hours.aggregate(sum=Sum("amount"))["sum"])

    def _result(self, before: Decimal | None) -> ImportResult:
        batch, changes, currency = (
            self._batch,
            self._reconciler.changes,
            self._scope.tenant.currency,
        )
        changes.revenue_before, (start, end) = before, self._period
        if before is not None or batch.net_total is not None:
            by_day = self._reconciler.difference_by_day
            differences = (by_day[day] for day in by_day if start <= day <= end)
            changes.revenue_after = sum(differences, before or Decimal(0))
        changes.round_to(currency)
        left_out = known_sum(*(row.amount for row in self._skipped))
        notes = [
            f"“{given}” has the sales of “{recorded}”, so it is taken for the same {what}."
            for what, recorded, given in (
                *(("location", x.recorded, x.given) for x in self._moved),
                *(("product", x.recorded.name, x.given.name) for x in self._renamed),
            )
            if recorded != given
        ]
        if self._unpriced:
            rows = format_count(self._unpriced, "row")
            notes.append(f"The net total leaves out {rows} with no price.")
        last_day = _last_possible_day(self._scope)
        if early := sum(line.day > last_day for line in self._lines):
            rows = format_count(early, "row")
            notes.append(f"The sales have {rows} dated in the future. Check the dates.")
        return ImportResult(
            kind=batch.kind,
            rows=batch.rows,
            imported=batch.imported,
            duplicates=batch.duplicates,
            skipped=batch.skipped,
            net_total=rounded_or_none(batch.net_total, currency),
            start=start,
            end=end,
            new_products=sum(not product.is_charge for product in self._new),
            new_charges=tuple(sorted(product.name for product in self._new if product.is_charge)),
            notes=tuple(notes),
            skipped_rows=tuple(
                replace(row, amount=rounded_or_none(row.amount, currency)) for row in self._skipped
            ),
            skipped_total=rounded_or_none(left_out, currency),
            changes=changes,
            batch_id=batch.pk,
        )
