"""Compares the shop's sales and products with a snapshot of its database, and corrects them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from hashlib import blake2b
from typing import Any

from django.db.models import BigIntegerField, Count, Func, Max, Min, QuerySet, Sum
from django.utils import timezone

from store_copilot.analytics.numbers import known_sum
from store_copilot.importing.catalogue import import_items
from store_copilot.importing.records import Item, Line
from store_copilot.importing.sales import import_lines, match_products, sales_by_day
from store_copilot.models import (
    Connection,
    Import,
    Overlap,
    Product,
    ProductChange,
    SaleLine,
    StockMovement,
)
from store_copilot.names import folded
from store_copilot.sales import CHUNK_LINES, Sale, deduplicate, settle_sales
from store_copilot.stock.levels import lock_products
from tenants.scope import Scope

# An import takes a day's lines with the same key fields for one sale, whatever their details.
_KEY_FIELDS = ("order", "quantity", "amount")
_DETAIL_FIELDS = ("sold_at", "discount", "tax", "cost", "location")


@dataclass
class Difference:
    missing: int = 0  # Lines that the shop lacks.
    days: set[date] = field(default_factory=set)  # On which it lacks some.
    stale: list[int] = field(default_factory=list)  # Lines that the database no longer has.
    shared: list[int] = field(default_factory=list)  # Newly found among other imports' lines.


def _shared_lines(scope: Scope, batch_id: int | None) -> QuerySet[SaleLine]:
    """The lines that the database has too, but that another import brought first."""
    overlaps = Overlap.objects.filter(tenant=scope.tenant_id, batch=batch_id)
    ids = overlaps.values_list(Func("line_ids", function="unnest", output_field=BigIntegerField()))
    return SaleLine.objects.filter(tenant=scope.tenant_id, pk__in=ids).exclude(batch=batch_id)


def compare_sales(
    scope: Scope, batch_id: int | None, lines: Sequence[Line], *, since: date
) -> Difference:
    """Call it inside a scope. `lines` are all that the database has from `since` on.

    A line that the database never had, such as another till's, is never stale.
    """
    own = SaleLine.objects.filter(tenant=scope.tenant_id, batch=batch_id, day__gte=since)
    shared = set(_shared_lines(scope, batch_id).filter(day__gte=since).values_list("pk", flat=True))
    unmatched = shared | set(own.values_list("pk", flat=True))
    difference = Difference()
    for day, sales in sales_by_day(lines, match_products(scope, lines)):
        fresh, repeated = deduplicate(scope, sales)
        edited = _edited_lines(own.filter(day=day), set(repeated), sales)
        if fresh or edited:
            difference.missing += len(fresh) + len(edited)
            difference.days.add(day)
        difference.shared += [pk for pk in repeated if pk not in unmatched]
        unmatched -= set(repeated) - edited
    difference.stale = sorted(unmatched)
    return difference


def _edited_lines(own: QuerySet[SaleLine], matched: set[int], sales: list[Sale]) -> set[int]:
    """Lines whose details have changed, with those that cannot be told apart from them."""
    stated = Counter(_key_and_details(sale.sku_key, sale) for sale in sales)
    alike, changed = defaultdict(list), set()
    for row in own.values_list("pk", "product__sku_key", *_KEY_FIELDS, *_DETAIL_FIELDS, named=True):
        if row.pk in matched:
            facts = _key_and_details(row.product__sku_key, row)
            alike[facts[0]].append(row.pk)
            stated[facts] -= 1
            if stated[facts] < 0:
                changed.add(facts[0])
    return {pk for same in changed for pk in alike[same]}


def _key_and_details(sku_key: str, line: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    same = (sku_key, *(getattr(line, name) for name in _KEY_FIELDS))
    return same, tuple(getattr(line, name) for name in _DETAIL_FIELDS)


def correct_sales(
    scope: Scope, connection: Connection, lines: Sequence[Line], difference: Difference, name: str
) -> None:
    """Apply the difference. Call it under `lock_sales`, and save the connection afterwards."""
    days, product_ids = set(), set()
    for at in range(0, len(difference.stale), CHUNK_LINES):
        stale = SaleLine.objects.filter(
            tenant=scope.tenant_id, pk__in=difference.stale[at : at + CHUNK_LINES]
        )
        for day, product_id in stale.values_list("day", "product"):
            days.add(day)
            product_ids.add(product_id)
        stale.delete()
    # Products are locked before the tenant, which the import's audit entry locks.
    lock_products(Product.objects.filter(tenant=scope.tenant_id, pk__in=product_ids))
    if difference.days:
        lacking = [line for line in lines if line.day in difference.days]
        result = import_lines(scope, lacking, kind=Import.Kind.DATABASE, name=name)
        assert result.batch_id
        _merge_batch(scope, connection, result.batch_id)
    # Only now, or an edited sale would refill its shelf and be announced as emptying it again.
    settle_sales(scope, days=days, product_ids=product_ids)
    if difference.shared:
        _record_overlaps(scope, connection, difference.shared)
    if batch := connection.sales_batch:
        if difference.days or difference.stale or difference.shared:
            _update_totals(scope, batch)
        batch.name, batch.created_at = name, timezone.now()
        batch.save()


def _merge_batch(scope: Scope, connection: Connection, batch_id: int) -> None:
    """Merge a new batch into the connection's one batch."""
    added = {"tenant": scope.tenant_id, "batch": batch_id}
    Overlap.objects.filter(
        **added
    ).delete()  # Mostly our own lines. `_record_overlaps` has the rest.
    if connection.sales_batch_id is None:
        connection.sales_batch_id = batch_id
        return
    SaleLine.objects.filter(**added).update(batch=connection.sales_batch_id)
    ProductChange.objects.filter(**added).update(batch=connection.sales_batch_id)
    Import.objects.filter(tenant=scope.tenant_id, pk=batch_id).delete()


def _record_overlaps(scope: Scope, connection: Connection, line_ids: list[int]) -> None:
    today = scope.tenant.today()
    connection.sales_batch = batch = connection.sales_batch or Import.objects.create(
        tenant_id=scope.tenant_id,
        kind=Import.Kind.DATABASE,
        rows=0,
        imported=0,
        start=today,
        end=today,
    )
    for at in range(0, len(line_ids), CHUNK_LINES):
        part = line_ids[at : at + CHUNK_LINES]
        Overlap.objects.create(tenant_id=scope.tenant_id, batch=batch, line_ids=part)


def _update_totals(scope: Scope, batch: Import) -> None:
    own, shared = (
        rows.aggregate(count=Count("pk"), total=Sum("amount"), start=Min("day"), end=Max("day"))
        for rows in (batch.lines.all(), _shared_lines(scope, batch.pk))
    )
    parts = [part for part in (own, shared) if part["count"]]
    batch.imported, batch.duplicates = own["count"], shared["count"]
    batch.rows = batch.imported + batch.duplicates
    batch.net_total = known_sum(own["total"], shared["total"])
    batch.start = min((part["start"] for part in parts), default=batch.start)
    batch.end = max((part["end"] for part in parts), default=batch.end)


def sync_products(
    scope: Scope, connection: Connection, items: Sequence[Item], *, dry_run: bool
) -> int:
    """Import the products that changed, and return how many were counted.

    Call it under `lock_sales`, and save the connection afterwards. An unchanged stock figure is
    ignored: counting it again would put back what has been sold, delivered or wasted since.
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
    if not news:
        return 0
    result = import_items(scope, news, name="", dry_run=dry_run)
    if result.batch_id:  # The counts stay in the stock ledger, and out of the import history.
        StockMovement.objects.filter(tenant=scope.tenant_id, batch=result.batch_id).update(
            batch=None
        )
        Import.objects.filter(tenant=scope.tenant_id, pk=result.batch_id).delete()
    return result.stock_counts


def _item_digest(item: Item) -> dict[str, str]:
    details = repr(item._replace(stock=None)).encode()
    return {
        "stock": "" if item.stock is None else f"{item.stock.normalize():f}",
        "details": blake2b(details, digest_size=8).hexdigest(),
    }
