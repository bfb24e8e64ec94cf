"""Imports a snapshot of the shop's database, and decides which missing sales it has deleted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from hashlib import blake2b

from django.db import transaction

from store_copilot.importing.catalogue import import_items
from store_copilot.importing.order_history import (
    Export,
    Order,
    Version,
    amount_of,
    microseconds,
    pair_orders,
    replay,
)
from store_copilot.importing.reconcile import DayRecord
from store_copilot.importing.records import Item, Line, SkippedRow
from store_copilot.importing.result import Changes, ImportResult
from store_copilot.importing.sales import SalesImport
from store_copilot.models import Connection, ExportDay, Import, ImportJob, Product
from store_copilot.names import folded
from store_copilot.sync.snapshot import Snapshot
from tenants.scope import Scope

# A till is taken to have cleared sales out if so many days are empty, or most of a day so large.
_MIN_EMPTIED_DAYS = 2
_MIN_CLEARED_ORDERS = 6


def import_snapshot(
    scope: Scope, connection: Connection, snapshot: Snapshot, *, name: str, recent: date
) -> ImportResult:
    """Call it under `lock_sales`, and save the connection afterwards.

    Until the connection is confirmed it writes nothing. A sync with no news leaves no import.
    """
    dry_run, today = not connection.confirmed, scope.tenant.today()
    days = snapshot.days
    with transaction.atomic():
        stocked = _sync_products(scope, connection, snapshot.items, dry_run=dry_run)
        found = Import.objects.get(pk=stocked.batch_id) if stocked and stocked.batch_id else None
        batch = found or Import(tenant_id=scope.tenant_id)
        batch.kind, batch.name, batch.digest = Import.Kind.DATABASE.value, name, ""
        batch.start, batch.end = min([recent, *days]), max([today, *days])
        batch.as_of = connection.tried_at
        export = SalesImport(scope, batch, snapshot.lines, snapshot.unread, dry_run=dry_run)
        result = export.run(_DatabaseOverlap(scope, connection, batch, snapshot))
        result = replace(result, stock_counts=stocked.stock_counts if stocked else 0)
        if not (dry_run or found or export.stated_days or export.changed_days):
            transaction.set_rollback(True)
        elif not dry_run:
            ImportJob.objects.create(
                tenant_id=scope.tenant_id,
                name=name,
                status=ImportJob.Status.COMPLETED,
                is_sync=True,
                progress=1,
                result=replace(result, skipped_rows=()).as_json(),
                batch=batch,
            )
    return result


class _DatabaseOverlap:
    """An order that the database had and now lacks was deleted, unless it looks cleared out.

    An order that it never had, such as another till's, is left alone.
    """

    def __init__(
        self, scope: Scope, connection: Connection, batch: Import, snapshot: Snapshot
    ) -> None:
        self._answer = connection.missing
        # In a preview and the sync that follows it, the owner has seen what would go.
        self._was_previewed = connection.outcome is None or not connection.confirmed
        syncs = Import.objects.filter(tenant=scope.tenant_id, kind=Import.Kind.DATABASE)
        stated = ExportDay.objects.filter(
            tenant=scope.tenant_id, batch_ids__overlap=syncs.values_list("pk")
        )
        had = set(stated.exclude(product_ids=[]).values_list("day", flat=True).distinct())
        emptied = {day for day in had - snapshot.days if day >= batch.start}
        # Tills clear out from the oldest sale on, but may leave a few, such as an open tab.
        self._first_day = date.min if snapshot.has_older else min(snapshot.days, default=date.max)
        if len(emptied) >= _MIN_EMPTIED_DAYS and not self._was_previewed:
            last = max(emptied)
            self._first_day = min((day for day in snapshot.days if day > last), default=date.max)
        times = (microseconds(x.sold_at) for x in snapshot.lines if x.day == self._first_day)
        self._first_time = min(times, default=0)
        self._has_lost_history = any(day < self._first_day for day in had)

    def day_of(self, line: Line) -> date:
        return line.day

    def complete(
        self,
        record: DayRecord,
        orders: list[Order],
        skipped: Sequence[SkippedRow],
        changes: Changes,
    ) -> list[Order]:
        if not (last := _last_sync(record)):
            return orders
        unread = {row.order.casefold() for row in skipped if row.order and not row.is_cancelled}
        _, others = pair_orders(orders, [Version(order, last[0]) for order in last[1]])
        carried = [x.order for x in others if not x.order.lines or x.order.key in unread]
        lacking = [x.order for x in others if x.order.lines and x.order.key not in unread]
        if self._answer == "keep":
            return orders + carried
        cleared = self._cleared_out(record.day, lacking, remaining=len(orders))
        kept = set(map(id, cleared))
        if cleared:
            # They are stated as they stand, in case a file has corrected them since.
            cleared = [
                x.order for old in pair_orders(cleared, replay(record.statements))[0] for x in old
            ]
        for order in cleared:
            if order.lines:
                changes.missing.add(amount_of(order.lines))
        return orders + carried + cleared + [x.deleted() for x in lacking if id(x) not in kept]

    def _cleared_out(self, day: date, lacking: list[Order], *, remaining: int) -> list[Order]:
        if self._answer == "remove":
            return []
        if day < self._first_day:
            return lacking
        earlier = [
            x for x in lacking if day == self._first_day and x.lines[0].at < self._first_time
        ]
        if earlier and (self._has_lost_history or not (len(earlier) == 1 or self._was_previewed)):
            return earlier
        is_most = len(lacking) >= max(_MIN_CLEARED_ORDERS, remaining)
        return lacking if is_most and not self._was_previewed else []

    def is_news(self, record: DayRecord, orders: list[Order]) -> bool:
        last = _last_sync(record)
        return last is None or sorted(last[1]) != sorted(orders)

    def check(self, changes: Changes) -> None:
        """Nobody is there to ask. What is kept is reported, and the owner can remove it."""


def _last_sync(record: DayRecord) -> tuple[Export, Sequence[Order]] | None:
    syncs = [each for each in record.statements if each[0].kind == Import.Kind.DATABASE]
    return max(syncs, key=lambda statement: statement[0], default=None)


def _sync_products(
    scope: Scope, connection: Connection, items: Sequence[Item], *, dry_run: bool
) -> ImportResult | None:
    """Import the products that changed.

    An unchanged stock figure is ignored: counting it again would put back what has been sold,
    delivered or wasted since.
    """
    labels = Product.objects.filter(tenant=scope.tenant_id).values_list("sku", "name")
    held = {folded(text) for label in labels for text in label}
    seen, news = {}, []
    for key, item in {folded(item.sku or item.name): item for item in items}.items():
        before = connection.products_seen.get(key, {}) if key in held else {}
        seen[key] = now = _item_digest(item)
        if now != before:
            stands_still = now["stock"] == before.get("stock")
            news.append(item._replace(stock=None) if stands_still else item)
    if not dry_run:
        connection.products_seen = seen
    return import_items(scope, news, name="", dry_run=dry_run) if news else None


def _item_digest(item: Item) -> dict[str, str]:
    details = repr(item._replace(stock=None)).encode()
    return {
        "stock": "" if item.stock is None else f"{item.stock.normalize():f}",
        "details": blake2b(details, digest_size=8).hexdigest(),
    }
