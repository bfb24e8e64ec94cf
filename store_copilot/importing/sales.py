"""Imports sale lines: matches them to products, and adds the new ones, all or none."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import NamedTuple, TypeVar

from django.db import connection

from store_copilot.analytics.numbers import format_count, rounded
from store_copilot.importing.records import (
    Line,
    SkippedRow,
    is_charge,
    nothing_readable_error,
)
from store_copilot.importing.result import ImportResult
from store_copilot.models import FormerLabel, Import, Overlap, Product, ProductChange, SaleLine
from store_copilot.names import folded, new_sku
from store_copilot.product_search import categories_of
from store_copilot.sales import (
    CHUNK_LINES,
    Sale,
    deduplicate,
    insert_sales,
    lock_sales,
    refresh_statistics,
    settle_sales,
)
from tenants.audit import audit
from tenants.scope import Scope, scoped
from tenants.text import storable

T = TypeVar("T")

Refund = tuple[Decimal, Decimal]  # Its amount and its tax, both negative.
_ZERO = Decimal(0)


class ProductMatches(NamedTuple):
    keys: list[str]  # Each line's SKU key.
    new: list[Product]  # Unsaved.
    first_keys: dict[str, str]  # For a product whose SKU has changed, the key that it first had.


def match_products(scope: Scope, lines: Sequence[Line]) -> ProductMatches:
    """Call it inside a scope.

    A line with no SKU goes by its name. A product that the shop has is left as it is.
    """
    fold = cache(folded)
    rows = Product.objects.filter(tenant=scope.tenant_id).order_by("pk")
    known = list(rows.values_list("sku", "name"))
    held = {fold(sku): fold(sku) for sku, _ in known}
    first_keys: dict[str, str] = {}
    labels = FormerLabel.objects.filter(tenant=scope.tenant_id).order_by("pk")
    for sku, former_sku, former_name in labels.values_list("product__sku", "sku", "name"):
        first_keys.setdefault(fold(sku), fold(former_sku))
        held.setdefault(fold(former_sku), fold(sku))
        known.append((sku, former_name))
    taken = held.keys() | {fold(line.sku) for line in lines}
    by_name: dict[str, str] = {}
    for sku, name in chain(known, ((line.sku, line.name) for line in lines if line.sku)):
        by_name.setdefault(fold(name), sku)
    keys, unheld = [], defaultdict(list)
    for line in lines:
        if not line.sku and fold(line.name) not in by_name:
            by_name[fold(line.name)] = made = new_sku(line.name, taken)
            taken.add(fold(made))
        key = fold(line.sku or by_name[fold(line.name)])
        keys.append(held.get(key, key))
        if key not in held:
            unheld[key].append(line)
    categories = {fold(name): name for name in categories_of(scope)}
    new = [
        _new_product(scope, found[0].sku or by_name[fold(found[0].name)], found, categories)
        for found in unheld.values()
    ]
    return ProductMatches(keys, new, first_keys)


def _new_product(
    scope: Scope, sku: str, lines: Sequence[Line], categories: dict[str, str]
) -> Product:
    """A new product, as most of its lines describe it: a stray one may hold a note for a name."""
    sku = _most_common(line.sku for line in lines) or sku
    name = _most_common(line.name for line in lines if line.amount)
    name = name or _most_common(line.name for line in lines)
    category = _most_common(line.category for line in lines) or ""
    price = _most_common(line.price for line in lines)
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=folded(sku),
        name=name or sku,
        category=categories.setdefault(folded(category), category),
        price=price and round(price, 4),
        is_charge=is_charge(name or sku) or is_charge(category),
    )


def _most_common(values: Iterable[T]) -> T | None:
    counts = Counter(filter(None, values))
    return counts.most_common(1)[0][0] if counts else None


def _split_cumulative_refunds(scope: Scope, lines: Sequence[Line]) -> Sequence[Line]:
    """Split each cumulative refund into its recorded parts and the rest. Call it inside a scope.

    The recorded parts are then duplicates like any other, so undoing an import keeps them too.
    """
    if not (sums := [line for line in lines if line.is_cumulative]):
        return lines
    rows = SaleLine.objects.filter(
        tenant=scope.tenant_id,
        product__sku_key__in=set(match_products(scope, sums).keys),
        day__in={line.day for line in sums},
        quantity=-1,
    )
    recorded = defaultdict[object, list[Refund]](list)
    for day, order, amount, tax in rows.order_by("pk").values_list("day", "order", "amount", "tax"):
        recorded[day, order.casefold()].append((amount or _ZERO, tax or _ZERO))
    apart = [line for line in lines if not line.is_cumulative]
    for line in sums:
        apart += _refund_parts(
            line, recorded[line.day, line.order.casefold()] if line.order else []
        )
    return apart


def _refund_parts(line: Line, recorded: list[Refund]) -> Iterator[Line]:
    """An older export has less than is on record, and so adds nothing."""
    amount_left, tax_left = line.amount or _ZERO, line.tax or _ZERO
    for amount, tax in recorded:
        yield line._replace(amount=amount, tax=tax)
        amount_left, tax_left = amount_left - amount, tax_left - tax
        if amount_left + tax_left >= 0:
            return
    yield line._replace(amount=amount_left, tax=tax_left)


def import_lines(
    scope: Scope,
    lines: Sequence[Line],
    *,
    kind: str,
    name: str,
    skipped: Sequence[SkippedRow] = (),
    dry_run: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> ImportResult:
    """Add the lines that the shop lacks, and their products. `kind` is an `Import.Kind`.

    Identical lines are told apart by counting them, so give every line of an order in one call,
    and without order numbers every line of a day.
    """
    if not lines:
        raise nothing_readable_error("sale", skipped)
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
            lock_sales(scope)
        lines = _split_cumulative_refunds(scope, lines)
        batch.rows = len(lines) + len(skipped)
        matched = match_products(scope, lines)
        writer = None if dry_run else _BatchWriter(scope, batch, matched.new)
        for sales in _chunk_by_days(lines, matched):
            fresh, repeated = deduplicate(scope, sales)
            batch.imported += len(fresh)
            batch.duplicates += len(repeated)
            if writer:
                writer.add(fresh, repeated)
            progress((batch.imported + batch.duplicates) / len(lines))
        if writer:
            writer.finish()
    note = f"The net total leaves out {format_count(unpriced, 'row')} with no price."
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


def sales_by_day(
    lines: Sequence[Line], matched: ProductMatches
) -> Iterator[tuple[date, list[Sale]]]:
    """The lines as sales of their matched products, one day at a time and in order."""
    by_day = defaultdict(list)
    for at, line in enumerate(lines):
        by_day[line.day].append(at)
    for day in sorted(by_day):
        sales = []
        for at in by_day[day]:
            x, key = lines[at], matched.keys[at]
            figures = x.quantity, x.amount, x.discount, x.tax, x.cost
            first_key = matched.first_keys.get(key, "")
            sales.append(Sale(key, x.order, day, x.sold_at, *figures, x.location, first_key))
        yield day, sales


def _chunk_by_days(lines: Sequence[Line], matched: ProductMatches) -> Iterator[list[Sale]]:
    """No line repeats one of another day, so a large file is checked a few days at a time."""
    chunk: list[Sale] = []
    for _, sales in sales_by_day(lines, matched):
        chunk += sales
        if len(chunk) >= CHUNK_LINES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


class _BatchWriter:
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
        insert_sales(self._scope, self._batch, fresh, self._ids)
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
        # A product that someone has registered meanwhile under one of these SKUs is kept.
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
