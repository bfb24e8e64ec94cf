"""Creates and updates products from a catalogue, and takes its stock figures as a count."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from typing import Any

from django.db import IntegrityError, connection
from django.utils import timezone

from store_copilot.analytics.numbers import format_count
from store_copilot.importing.records import (
    Item,
    SkippedRow,
    is_charge,
    nothing_readable_error,
)
from store_copilot.importing.result import ImportResult
from store_copilot.models import (
    FormerLabel,
    Import,
    Product,
    ProductChange,
    SaleLine,
    StockMovement,
)
from store_copilot.names import folded, new_sku
from store_copilot.product_search import categories_of
from store_copilot.sales import lock_sales, refresh_statistics
from store_copilot.stock import levels
from store_copilot.stock.catalogue import Label, save_former_labels
from store_copilot.stock.levels import notify_low_stock, recalculate_stock, set_count
from tenants.audit import audit
from tenants.errors import Conflict
from tenants.scope import Scope, scoped
from tenants.text import storable

_DETAIL_FIELDS = (
    "sku",
    "name",
    "category",
    "price",
    "cost",
    "supplier",
    "lead_days",
    "reorder_level",
)


def _match_items(
    scope: Scope, items: Sequence[Item], products: Sequence[Product]
) -> list[tuple[Product, Item]]:
    """Each product once, unsaved if it is new, with all that its rows say. Call it inside a scope.

    A row goes by its SKU, and then by its name. Two SKUs that a till gave are two products, so a
    row with a new SKU takes a product of its name only if that one's SKU was made up from the name.
    """
    by_key = {product.sku_key: product for product in products}
    by_id = {product.pk: product for product in products}
    listed = {folded(item.sku) for item in items}
    by_name: dict[str, Product] = {}
    labels = FormerLabel.objects.filter(tenant=scope.tenant_id).values_list("name", "product")
    for name, pk in (*((product.name, product.pk) for product in products), *labels):
        by_name.setdefault(folded(name), by_id[pk])
    adoptable = {
        folded(product.name): product
        for product in reversed(products)
        if product.sku_key not in listed and _has_made_up_sku(product)
    }
    found: dict[str, tuple[Product, Item]] = {}
    for item in sorted(items, key=lambda item: not item.sku):
        key, name = folded(item.sku), folded(item.name)
        product = (by_key.get(key) or adoptable.pop(name, None)) if key else by_name.get(name)
        if product is None:
            product = _new_product(scope, item, item.sku or new_sku(item.name, by_key))
        by_key[key or product.sku_key] = product
        by_name.setdefault(name, product)
        earlier = found.get(product.sku_key)
        found[product.sku_key] = product, _merge_items(earlier[1], item) if earlier else item
    return list(found.values())


def _has_made_up_sku(product: Product) -> bool:
    return bool(re.fullmatch(rf"{re.escape(new_sku(product.name, ()))}(-\d+)?", product.sku))


def _new_product(scope: Scope, item: Item, sku: str) -> Product:
    name = item.name or sku
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=folded(sku),
        name=name,
        is_charge=item.stock is None and (is_charge(name) or is_charge(item.category)),
    )


def _merge_items(earlier: Item, later: Item) -> Item:
    known = {name: value for name, value in later._asdict().items() if value not in (None, "")}
    return earlier._replace(**known)


def save_products(products: Sequence[Product]) -> None:
    """Update locked products in one statement: `bulk_update` takes seconds a thousand."""
    for product in products:
        product.sku_key = folded(product.sku)
    names = ("id", "sku_key", *_DETAIL_FIELDS, *levels.STOCK_FIELDS)
    types = {field.name: field.db_type(connection) for field in Product._meta.fields}
    arrays = ", ".join(f"%s::{types[name]}[]" for name in names)
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Product._meta.db_table} AS old "
            f"SET {', '.join(f'{name} = new.{name}' for name in names[1:])} "
            f"FROM unnest({arrays}) AS new ({', '.join(names)}) WHERE old.id = new.id",
            [[getattr(product, name) for product in products] for name in names],
        )


@dataclass
class _Plan:
    """The changes that a catalogue makes to products, in memory only."""

    batch: Import
    person_id: Any
    categories: dict[str, str]
    recounts: bool
    new: list[Product] = field(default_factory=list)
    updated: list[Product] = field(default_factory=list)
    newly_low: list[Product] = field(default_factory=list)
    changes: list[ProductChange] = field(default_factory=list)
    counts: list[StockMovement] = field(default_factory=list)
    lost_labels: dict[int, Label] = field(default_factory=dict)

    def apply(self, product: Product, item: Item) -> None:
        label, is_new = (product.sku, product.name), product.pk is None
        after = self._given_fields(product, item)
        before = {name: getattr(product, name) for name in after}
        is_changed = before != after
        for name, value in after.items():
            setattr(product, name, value)
        is_counted = not product.is_charge and (self.recounts or product.stock is None)
        if item.stock is not None and is_counted:
            before["count"] = _stock_snapshot(product, self.batch.created_at)
            self._count(product, max(round(item.stock, 3), Decimal(0)))
            is_changed = True
        if is_new or is_changed:
            (self.new if is_new else self.updated).append(product)
        if not is_new and label != (product.sku, product.name):
            self.lost_labels[product.pk] = label
        keys = {"tenant_id": product.tenant_id, "batch": self.batch, "product": product}
        self.changes.append(ProductChange(**keys, created=is_new, before=before, after=after))

    def _given_fields(self, product: Product, item: Item) -> dict[str, Any]:
        """The fields that the item gives. A blank never wipes what is known."""
        item = item._replace(
            sku=product.sku if folded(item.sku) == product.sku_key else item.sku,
            category=self.categories.setdefault(folded(item.category), item.category),
            price=item.price and round(item.price, 4),
            cost=item.cost and round(item.cost, 4),
        )
        return {
            name: value
            for name in _DETAIL_FIELDS
            if (value := getattr(item, name)) not in (None, "")
        }

    def _count(self, product: Product, count: Decimal) -> None:
        before, was_low = product.stock, product.is_low
        set_count(product, count, self.batch.created_at)
        if product.is_low and not was_low:
            self.newly_low.append(product)
        movement = StockMovement(
            tenant_id=product.tenant_id,
            product=product,
            person_id=self.person_id,
            batch=self.batch,
            reason=StockMovement.Reason.COUNT,
            before=before,
            after=count,
            created_at=self.batch.created_at,
        )
        self.counts.append(movement)


def import_items(
    scope: Scope,
    items: Sequence[Item],
    *,
    name: str,
    skipped: Sequence[SkippedRow] = (),
    dry_run: bool = False,
) -> ImportResult:
    """Import all of them or none. Stock figures imported before are not counted again."""
    if not items:
        raise nothing_readable_error("product", skipped)
    with scoped(scope):
        rows = Product.objects.filter(tenant=scope.tenant_id).order_by("pk")
        if not dry_run:
            lock_sales(scope)
            rows = rows.select_for_update(no_key=True)
        matches = _match_items(scope, items, list(rows))
        batch = Import(
            tenant_id=scope.tenant_id,
            kind=Import.Kind.CATALOGUE,
            name=storable(name)[:255],
            rows=len(items) + len(skipped),
            skipped=len(skipped),
            start=scope.tenant.today(),
            end=scope.tenant.today(),
            digest=_digest(items),
            created_at=timezone.now(),
        )
        is_repeat = Import.objects.filter(tenant=scope.tenant_id, digest=batch.digest).exists()
        categories = {folded(each): each for each in categories_of(scope)}
        plan = _Plan(batch, scope.person_id, categories, recounts=not is_repeat)
        for product, item in matches:
            plan.apply(product, item)
        batch.imported = len(plan.new) + len(plan.updated)
        batch.duplicates = len(items) - batch.imported
        if not dry_run and (batch.imported or not is_repeat):
            _save(scope, plan)
    return ImportResult(
        kind=Import.Kind.CATALOGUE.value,
        rows=batch.rows,
        imported=batch.imported,
        duplicates=batch.duplicates,
        skipped=batch.skipped,
        new_products=sum(not product.is_charge for product in plan.new),
        new_charges=tuple(sorted(product.name for product in plan.new if product.is_charge)),
        stock_counts=len(plan.counts),
        notes=_notes(items, len(matches), is_repeat=is_repeat),
        skipped_rows=tuple(skipped),
        batch_id=batch.pk,
    )


def _save(scope: Scope, plan: _Plan) -> None:
    plan.batch.save()
    try:
        save_products(plan.updated)
        Product.objects.bulk_create(plan.new, batch_size=2000)
    except IntegrityError as error:
        raise Conflict("One of these SKUs was registered just now. Import it again.") from error
    refresh_statistics(Product)
    save_former_labels(scope, plan.lost_labels, SaleLine.objects.filter(tenant=scope.tenant_id))
    ProductChange.objects.bulk_create(plan.changes, batch_size=2000)
    StockMovement.objects.bulk_create(plan.counts, batch_size=2000)
    # A till whose clock runs ahead has sales on record that come after this count.
    emptied = recalculate_stock(scope, [count.product_id for count in plan.counts])
    notify_low_stock(scope, [*plan.newly_low, *emptied])
    counts = {"created": len(plan.new), "updated": len(plan.updated), "counted": len(plan.counts)}
    audit(scope, "catalogue.imported", plan.batch.pk, **counts)


def _stock_snapshot(product: Product, now: datetime) -> dict[str, Any]:
    """The stock fields, saved for an undo. The JSON encoder would drop a time's microseconds."""
    return {
        "stock": product.stock,
        "counted_at": product.counted_at and product.counted_at.isoformat(),
        "sold_since_count": product.sold_since_count,
        "oversold": product.oversold,
        "as_of": now.isoformat(),
    }


def _digest(items: Sequence[Item]) -> str:
    """The same for two files with the same products and stock, whatever else was edited."""
    figures = sorted(
        f"{folded(x.sku or x.name)}\t{'' if x.stock is None else x.stock.normalize()}"
        for x in items
    )
    return sha256("\n".join(figures).encode()).hexdigest()


def _notes(items: Sequence[Item], products: int, *, is_repeat: bool) -> tuple[str, ...]:
    figures = [item.stock for item in items if item.stock is not None]
    notes = []
    if is_repeat and figures:
        notes.append("These stock figures were imported before, so stock stays as it is now.")
    elif negative := sum(figure < 0 for figure in figures):
        notes.append(f"Stock below zero is counted as 0, in {format_count(negative, 'row')}.")
    if repeats := len(items) - products:
        notes.append(
            f"A product is listed again in {format_count(repeats, 'row')}. "
            "The later figures are used."
        )
    return tuple(notes)
