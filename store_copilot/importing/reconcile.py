"""Brings a shop's sale lines in step with its exports, for files, syncs and undo alike."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from hashlib import blake2b
from typing import NamedTuple

from django.db import connection
from django.db.models import F, Func, Value

from store_copilot.importing.locations import LocationNames
from store_copilot.importing.order_history import (
    Entry,
    Export,
    Order,
    Version,
    amount_of,
    decode_orders,
    encode_orders,
    moment_of,
    replay,
    standing_lines,
)
from store_copilot.importing.result import Changes
from store_copilot.models import ExportDay, Import, SaleLine
from store_copilot.sales import CHUNK_LINES, Sale, insert_sales, refresh_statistics, settle_sales
from tenants.db import fetch
from tenants.scope import Scope

_FIGURES = ", ".join(
    f"coalesce(trim_scale({name})::text, '')"
    for name in ("quantity", "amount", "discount", "tax", "cost")
)
_LINES_OF_DAY = f"""
    SELECT id, batch_id, "order", location,
        product_id, coalesce((extract(epoch FROM sold_at) * 1000000)::bigint, 0), {_FIGURES}
    FROM {SaleLine._meta.db_table}
    WHERE tenant_id = %(tenant)s AND day = %(day)s AND batch_id <> ALL(%(demo)s::bigint[])
"""


class _Line(NamedTuple):
    number: str
    location: str
    entry: Entry


@dataclass
class DayRecord:
    """What the exports on record say of one day."""

    day: date
    statements: list[tuple[Export, Sequence[Order]]] = field(default_factory=list)
    rows: dict[str, ExportDay] = field(default_factory=dict)  # By digest.


class Reconciler:
    """Use it inside a scope, and under `lock_sales` unless it is a dry run.

    Attributes:
        changes: The orders that were added, changed and removed so far.
        days: The days of which some export on record speaks.
        passed_on: The lines that stay though the export that brought them has gone.
    """

    def __init__(self, scope: Scope, locations: LocationNames, *, dry_run: bool = False) -> None:
        self._scope, self._locations, self._dry_run = scope, locations, dry_run
        batches = Import.objects.filter(tenant=scope.tenant_id)
        rows = batches.exclude(as_of=None).values_list("as_of", "pk", "overlap", "kind", "start")
        self.exports = {row[1]: Export._make(row) for row in rows}
        self._demo = list(batches.filter(kind=Import.Kind.DEMO).values_list("pk", flat=True))
        self._stored = ExportDay.objects.filter(tenant=scope.tenant_id)
        self.days = set(self._stored.values_list("day", flat=True).distinct())
        self.changes, self.passed_on = Changes(), 0
        self.difference_by_day: dict[date, Decimal] = {}
        self._new: list[Sale] = []
        self._products: set[int] = set()

    def read_day(self, day: date) -> DayRecord:
        record = DayRecord(day)
        for row in self._stored.filter(day=day) if day in self.days else ():
            record.rows[row.digest] = row
            orders = decode_orders(row.orders, self._locations.name)
            record.statements += [(self.exports[pk], orders) for pk in row.batch_ids]
        # Weekly exports of a whole year say the same of most days. The last of a run is enough.
        run = sorted(record.statements, key=lambda statement: statement[0])
        record.statements = [
            (export, orders)
            for (export, orders), after in zip(run, [*run[1:], None], strict=False)
            if not (after and after[1] is orders and after[0][2:4] == export[2:4])
        ]
        return record

    def save_statement(self, record: DayRecord, export: Export, orders: Sequence[Order]) -> None:
        """Exports that say the same of a day share one row."""
        if self._dry_run:
            return
        text = encode_orders(orders)
        digest = blake2b(text.encode(), digest_size=16).hexdigest()
        if row := record.rows.get(digest):
            self._stored.filter(pk=row.pk).update(batch_ids=[*row.batch_ids, export.id])
            return
        ExportDay.objects.create(
            tenant_id=self._scope.tenant_id,
            day=record.day,
            digest=digest,
            orders=text,
            batch_ids=[export.id],
            product_ids=sorted({line.product for order in orders for line in order.lines}),
        )

    def withdraw(self, batch: Import) -> set[date]:
        """Forget what an export said, and return the days of which it spoke."""
        own = self._stored.filter(batch_ids__contains=[batch.pk])
        days = set(own.values_list("day", flat=True))
        own.filter(batch_ids=[batch.pk])._raw_delete(own.db)
        own.update(batch_ids=Func(F("batch_ids"), Value(batch.pk), function="array_remove"))
        self.exports.pop(batch.pk, None)
        return days

    def rework(self, day: date) -> None:
        self.write_day(day, replay(self.read_day(day).statements))

    def write_day(self, day: date, versions: Sequence[Version]) -> bool:
        """Make the day's sale lines those of these orders. Returns whether any had to change."""
        stored = defaultdict[tuple[object, ...], list[tuple[int, int]]](list)
        values = {"tenant": self._scope.tenant_id, "day": day, "demo": self._demo}
        for row in fetch(_LINES_OF_DAY, **values) if day in self.days else ():
            stored[row[2:]].append(row[:2])
        added: list[tuple[int, _Line]] = []
        heirs, untouched = defaultdict[int, list[int]](list), set()
        for (order, export, _), entry in standing_lines(versions):
            if stored and (same := stored.get((order.number, order.location, *entry))):
                pk, batch_id = same.pop()
                untouched.add((order.number, order.location))
                if batch_id not in self.exports:
                    heirs[export.id].append(pk)
            else:
                added.append((export.id, _Line(order.number, order.location, entry)))
        removed = [
            (pk, _Line(row[0], self._locations.name(row[1]), Entry._make(row[2:])))  # type: ignore[arg-type]
            for row, same in stored.items()
            for pk, _ in same
        ]
        for heir, line_ids in heirs.items():
            self.passed_on += SaleLine.objects.filter(pk__in=line_ids).update(batch=heir)
        if added or removed:
            self._tally(day, [x for _, x in removed], [x for _, x in added], untouched, versions)
            self._write(day, [pk for pk, _ in removed], added)
        return bool(added or removed)

    def _tally(
        self,
        day: date,
        removed: list[_Line],
        added: list[_Line],
        untouched: set[tuple[str, str]],
        versions: Sequence[Version],
    ) -> None:
        self._products.update(line.entry.product for line in (*removed, *added))
        gained, lost = (amount_of(line.entry for line in part) for part in (added, removed))
        self.difference_by_day[day] = gained - lost
        if removed:
            removed, added = _without_completed(removed, added)
        self.changes.lines_removed += len(removed)
        self.changes.lines_added += len(added)
        parts = defaultdict[tuple[str, str], tuple[list[Entry], list[Entry]]](lambda: ([], []))
        for side, lines in enumerate((removed, added)):
            for number, location, entry in lines:
                if number:
                    parts[number, location][side].append(entry)
                else:
                    amount = amount_of([entry])
                    self.changes.count(day, "", *((None, amount) if side else (amount, None)))
        whole = {version.order[:2]: version.order.lines for version in versions}
        for key, (old, new) in parts.items():
            after = amount_of(whole.get(key, new))
            before = after - amount_of(new) + amount_of(old)
            stays = key in untouched
            self.changes.count(
                day, key[0], before if old or stays else None, after if new or stays else None
            )

    def _write(self, day: date, removed: list[int], added: list[tuple[int, _Line]]) -> None:
        if self._dry_run:
            return
        if removed:
            SaleLine.objects.filter(pk__in=removed)._raw_delete(connection.alias)
        for batch_id, (number, location, (product, at, *figures)) in added:
            known = (figure or None for figure in figures)
            self._new.append(Sale(batch_id, product, number, location, day, moment_of(at), *known))
        if len(self._new) >= CHUNK_LINES:
            self._flush()

    def _flush(self) -> None:
        insert_sales(self._scope, self._new)
        self._new = []
        # Left until the commit, these checks would run while the audit log is locked.
        connection.check_constraints()

    def finish(self) -> None:
        """Update the sums and the stock. Call it before anything is audited."""
        if self.difference_by_day and not self._dry_run:
            self._flush()
            if self.changes.lines_added >= CHUNK_LINES // 10:
                refresh_statistics(SaleLine)
            settle_sales(self._scope, days=self.difference_by_day, product_ids=self._products)


def _without_completed(removed: list[_Line], added: list[_Line]) -> tuple[list[_Line], list[_Line]]:
    """A line that only gains a detail, or whose location has a new name, is no change."""
    left, new = defaultdict[object, list[_Line]](list), []
    for line in removed:
        left[line.number, line.entry.product, *line.entry[2:4]].append(line)
    for line in added:
        alike = left[line.number, line.entry.product, *line.entry[2:4]]
        if alike and all(
            not old or old == given
            for old, given in zip(_details(alike[-1]), _details(line), strict=True)
        ):
            alike.pop()
        else:
            new.append(line)
    return [line for alike in left.values() for line in alike], new


def _details(line: _Line) -> tuple[object, ...]:
    return line.location, line.entry.minute, *line.entry[4:]
