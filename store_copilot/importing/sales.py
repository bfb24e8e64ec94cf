"""Adds the sales that a shop lacks, all of them or none."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.db import connection

from store_copilot.analytics.numbers import rounded
from store_copilot.importing.products import Matched, match_products
from store_copilot.importing.records import Line, Skipped
from store_copilot.importing.refunds import with_refunds_apart
from store_copilot.importing.results import ImportResult, counted, nothing_read
from store_copilot.models import Import, Overlap, Product, ProductChange, SaleLine
from store_copilot.sales.recording import (
    BATCH,
    Sale,
    hold_sales,
    insert_sales,
    refresh_statistics,
    sift,
)
from store_copilot.sales.settling import settle_sales
from tenants.audit import audit
from tenants.scope import Scope, scoped
from tenants.text import storable


def import_lines(
    scope: Scope,
    lines: Sequence[Line],
    *,
    kind: str,
    name: str,
    skipped: Sequence[Skipped] = (),
    dry_run: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> ImportResult:
    """Add the lines that the shop lacks, and their products. `kind` is an `Import.Kind`.

    Identical lines are told apart by counting them, so give every line of an order in one call,
    and without order numbers every line of a day.
    """
    if not lines:
        raise nothing_read("sale", skipped)
    amounts = [line.amount for line in lines if line.amount is not None]
    total = sum(amounts, Decimal(0)) if amounts else None
    unpriced = len(lines) - len(amounts)
    batch = Import(
        tenant_id=scope.tenant_id,
        kind=str(kind),
        name=storable(name)[:255],
        imported=0,
        skipped=len(skipped),
        net_total=total,
        start=min(line.day for line in lines),
        end=max(line.day for line in lines),
    )
    with scoped(scope):
        if not dry_run:
            hold_sales(scope)
        lines = with_refunds_apart(scope, lines)
        batch.rows = len(lines) + len(skipped)
        matched = match_products(scope, lines)
        writer = None if dry_run else _Writer(scope, batch, matched.new)
        for sales in _by_whole_days(lines, matched):
            fresh, repeated = sift(scope, sales)
            batch.imported += len(fresh)
            batch.duplicates += len(repeated)
            if writer:
                writer.add(fresh, repeated)
            progress((batch.imported + batch.duplicates) / len(lines))
        if writer:
            writer.finish()
    note = f"The net total leaves out {counted(unpriced, 'row')} with no price."
    return ImportResult(
        kind=batch.kind,
        rows=batch.rows,
        imported=batch.imported,
        duplicates=batch.duplicates,
        skipped=batch.skipped,
        net_total=None if total is None else rounded(total, scope.tenant.currency),
        start=batch.start,
        end=batch.end,
        new_products=sum(not product.is_charge for product in matched.new),
        new_charges=tuple(sorted(product.name for product in matched.new if product.is_charge)),
        notes=(note,) if unpriced and amounts else (),
        skipped_rows=tuple(skipped),
        batch_id=batch.pk,
    )


def _by_whole_days(lines: Sequence[Line], matched: Matched) -> Iterator[list[Sale]]:
    """No line repeats one of another day, so a large file is sifted a few days at a time."""
    by_day = defaultdict(list)
    for at, line in enumerate(lines):
        by_day[line.day].append(at)
    sales = []
    for day in sorted(by_day):
        for at in by_day[day]:
            x, key = lines[at], matched.keys[at]
            figures = x.quantity, x.amount, x.discount, x.tax, x.cost
            first_key = matched.first_keys.get(key, "")
            sales.append(Sale(key, x.order, day, x.sold_at, *figures, x.location, first_key))
        if len(sales) >= BATCH:
            yield sales
            sales = []
    if sales:
        yield sales


class _Writer:
    """Writes one batch in parts, in the caller's transaction."""

    def __init__(self, scope: Scope, batch: Import, new_products: list[Product]) -> None:
        self._scope, self._batch, self._new_products = scope, batch, new_products
        self._ids: dict[str, int] = {}
        self._overlaps: list[Overlap] = []
        self._days: set[date] = set()
        self._sold: set[int] = set()

    def add(self, fresh: dict[str, Sale], repeated: list[int]) -> None:
        if repeated:
            overlap = Overlap(tenant_id=self._scope.tenant_id, batch=self._batch, line_ids=repeated)
            self._overlaps.append(overlap)
        if not fresh:
            return
        if self._batch.pk is None:
            self._begin()
        insert_sales(self._batch, fresh, self._ids)
        # Left until the commit, these checks would run while the audit log is locked.
        connection.check_constraints()
        self._days.update(sale.day for sale in fresh.values())
        self._sold.update(self._ids[sale.sku_key] for sale in fresh.values())

    def finish(self) -> None:
        scope, batch = self._scope, self._batch
        if not batch.imported and (batch.kind != Import.Kind.SALES or self._is_a_repeat()):
            return
        batch.save()
        Overlap.objects.bulk_create(self._overlaps, batch_size=10)
        if batch.imported:
            refresh_statistics(SaleLine)
            settle_sales(scope, days=self._days, product_ids=self._sold)
        audit(scope, "sales.imported", batch.pk, imported=batch.imported, skipped=batch.skipped)

    def _begin(self) -> None:
        tenant_id = self._scope.tenant_id
        self._batch.save()
        # A product that someone has registered meanwhile under one of these SKUs stands.
        Product.objects.bulk_create(self._new_products, batch_size=2000, ignore_conflicts=True)
        rows = Product.objects.filter(tenant=tenant_id).values_list("sku_key", "pk", "created_at")
        made_at = {product.sku_key: product.created_at for product in self._new_products}
        self._ids = {key: pk for key, pk, _ in rows}
        changes = [
            ProductChange(tenant_id=tenant_id, batch=self._batch, product_id=pk, created=True)
            for key, pk, created_at in rows
            if made_at.get(key) == created_at
        ]
        ProductChange.objects.bulk_create(changes, batch_size=2000)
        refresh_statistics(Product)

    def _is_a_repeat(self) -> bool:
        """The same file again is not recorded, so that one undo takes its sales away."""
        fields = ("tenant_id", "kind", "net_total", "start", "end")
        alike = Import.objects.filter(**{name: getattr(self._batch, name) for name in fields})
        return any(each.rows - each.skipped == self._batch.duplicates for each in alike)
