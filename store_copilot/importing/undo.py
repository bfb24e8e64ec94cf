"""Undoes an import or a sync, in its sales and its products. Later edits and counts stay."""

from collections import defaultdict
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Sum

from store_copilot.importing.catalogue import save_products
from store_copilot.importing.jobs import Status, find_job, require_importer
from store_copilot.importing.locations import LocationNames
from store_copilot.importing.reconcile import Reconciler
from store_copilot.models import (
    Connection,
    Import,
    ImportJob,
    Product,
    ProductChange,
    SaleLine,
    StockMovement,
)
from store_copilot.names import folded
from store_copilot.sales import exported_products, lock_sales
from store_copilot.stock import levels
from store_copilot.stock.catalogue import Label, products_used_by_hand, save_former_labels
from tenants.audit import audit
from tenants.db import Deletion
from tenants.errors import Conflict
from tenants.jobs import clear_due
from tenants.scope import Scope, scoped


def _restore_products(scope: Scope, batch: Import) -> dict[str, int]:
    """Call it under `lock_sales` and the products' locks, once the batch's lines are gone."""
    changes = ProductChange.objects.filter(tenant=scope.tenant_id).order_by("batch")
    own = list(changes.filter(batch=batch).select_related("product"))
    touched = changes.filter(batch=batch).values("product")
    others = defaultdict(list)
    for change in changes.filter(product__in=touched).exclude(batch=batch):
        others[change.product_id].append(change)
    restorer = _Restorer(scope, batch)
    for change in own:
        restorer.restore(change, [x for x in others[change.product_id] if x.batch_id > batch.pk])
    unused = _reassign_new_products(scope, batch, own, others)
    Deletion().delete(Product.objects.filter(pk__in=unused))
    restored = [product for pk, product in restorer.restored.items() if pk not in unused]
    save_products(restored)
    heirs = [change for found in others.values() for change in found]
    ProductChange.objects.bulk_create(
        heirs,
        batch_size=2000,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["created", "before"],
    )
    save_former_labels(scope, restorer.lost_labels, SaleLine.objects.filter(batch__gt=batch.pk))
    levels.recalculate_stock(scope, [product.pk for product in restored])
    return {"products_removed": len(unused), "products_restored": len(restored)}


class _Restorer:
    def __init__(self, scope: Scope, batch: Import) -> None:
        self._counted_at = batch.created_at
        products = Product.objects.filter(tenant=scope.tenant_id)
        self._taken = set(products.values_list("sku_key", flat=True))
        self._moves = StockMovement.objects.filter(tenant=scope.tenant_id).exclude(change=None)
        self._moved = set(self._moves.values_list("product", flat=True).distinct())
        self.restored: dict[int, Product] = {}
        self.lost_labels: dict[int, Label] = {}

    def restore(self, change: ProductChange, later: list[ProductChange]) -> None:
        product = change.product
        label = product.sku, product.name
        for name in change.after:
            before, after = (_from_json(name, each[name]) for each in (change.before, change.after))
            if heir := next((each for each in later if name in each.after), None):
                if _from_json(name, heir.before[name]) == after:
                    heir.before[name] = change.before[name]
            elif getattr(product, name) == after != before and self._is_free(name, before):
                setattr(product, name, before)
                self.restored[product.pk] = product
        if label != (product.sku, product.name):
            self.lost_labels[product.pk] = label
        if shelf := change.before.get("count"):
            self._restore_stock(product, shelf, later)

    def _is_free(self, name: str, value: Any) -> bool:
        return name != "sku" or folded(value) not in self._taken

    def _restore_stock(
        self, product: Product, shelf: dict[str, Any], later: list[ProductChange]
    ) -> None:
        """The earlier count comes back, with every movement since. Sales are restated later."""
        for heir in later:
            replaced = heir.before.get("count", {}).get("counted_at")
            if _from_json("counted_at", replaced) == self._counted_at:
                heir.before["count"] = shelf
        if product.counted_at != self._counted_at:
            return
        for name in levels.STOCK_FIELDS:
            setattr(product, name, _from_json(name, shelf[name]))
        if product.stock is not None and product.pk in self._moved:
            as_of = datetime.fromisoformat(shelf["as_of"])
            since = self._moves.filter(product=product, created_at__gt=as_of)
            levels.move_stock(product, since.aggregate(sum=Sum("change", default=0))["sum"])
        self.restored[product.pk] = product


def _reassign_new_products(
    scope: Scope, batch: Import, own: list[ProductChange], others: dict[int, list[ProductChange]]
) -> set[int]:
    """The batch's new products that nothing else needs. The rest pass to an import that does."""
    made = [change.product_id for change in own if change.created]
    sold_in = exported_products(scope) if made else {}
    unused, passed = set(made) - products_used_by_hand(scope, made), []
    for pk in made:
        if others[pk]:
            others[pk][0].created = True
        elif pk in sold_in:
            keys = {"tenant_id": batch.tenant_id, "batch_id": sold_in[pk], "product_id": pk}
            passed.append(ProductChange(**keys, created=True))
        else:
            continue
        unused.discard(pk)
    ProductChange.objects.bulk_create(passed, batch_size=2000)
    return unused


def _from_json(name: str, stored: Any) -> Any:
    field: Any = Product._meta.get_field(name)
    return field.to_python(stored)


def undo_import(scope: Scope, *, job_id: UUID) -> ImportJob:
    require_importer(scope)
    with scoped(scope):
        lock_sales(scope)
        job = find_job(scope, job_id)
        if job.status == Status.UNDONE:
            raise Conflict("This import has been undone already.")
        if job.batch is None:
            raise Conflict("This file added nothing, so there is nothing to undo.")
        batch = job.batch
        _pause_syncing(scope, batch)
        # All of them now: announcing low stock takes the tenant's lock early.
        levels.lock_products(Product.objects.filter(tenant=scope.tenant_id))
        counts = {**_remove_sales(scope, batch), **_restore_products(scope, batch)}
        audit(scope, "import.undone", batch.pk, **counts)
        job.status, job.batch, job.undoing = Status.UNDONE, None, counts
        job.save(update_fields=["status", "batch", "undoing"])
        Deletion().delete(Import.objects.filter(pk=batch.pk))
    return job


def _remove_sales(scope: Scope, batch: Import) -> dict[str, int]:
    """Each order goes back to what the other exports say of it."""
    locations = LocationNames(scope, without=batch.pk)
    reconciler = Reconciler(scope, locations)
    days = reconciler.withdraw(batch)
    days |= locations.days_at(present for _, present in batch.renames) & reconciler.days
    for day in sorted(days):
        reconciler.rework(day)
    reconciler.finish()
    counts = {"sales_removed": reconciler.changes.lines_removed, "sales_kept": reconciler.passed_on}
    restored = reconciler.changes.lines_added
    return counts | ({"sales_restored": restored} if restored else {})


def _pause_syncing(scope: Scope, batch: Import) -> None:
    """Or the next sync would do the same again. Its products are then read as new."""
    rows = Connection.objects.filter(tenant=scope.tenant_id).select_for_update(no_key=True)
    if batch.kind != Import.Kind.DATABASE or (connection := rows.first()) is None:
        return
    changes = ProductChange.objects.filter(tenant=scope.tenant_id, batch=batch).exclude(after={})
    for label in changes.values_list("product__sku", "product__name"):
        for text in label:
            connection.products_seen.pop(folded(text), None)
    connection.confirmed, connection.reads_all, connection.outcome = False, True, None
    connection.state = Connection.State.IDLE
    connection.save()
    clear_due(kind=Connection.JOB_KIND, target=connection.pk)
