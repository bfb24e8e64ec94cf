"""Adds the demo's products and sales to a shop, and removes them again."""

from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal

from django.db.models import QuerySet

from store_copilot.demo.data import catalogue, sales_on
from store_copilot.models import (
    Import,
    Product,
    ProductChange,
    PurchaseLine,
    PurchaseOrder,
    SaleLine,
)
from store_copilot.names import folded
from store_copilot.sales import (
    Sale,
    exported_products,
    insert_sales,
    lock_sales,
    refresh_statistics,
    settle_sales,
)
from store_copilot.stock.catalogue import add_product
from tenants.audit import audit
from tenants.errors import Conflict
from tenants.roles import require_admin
from tenants.scope import Scope, scoped

DAYS = 90
_ADMINS_ONLY = "Only an admin may add or remove the demo."

_MADE_UP_FIELDS = ("price", "cost", "supplier", "lead_days", "reorder_level", "case_size")


def seed_demo_shop(scope: Scope) -> None:
    """Add what is missing: 90 days of sales at first, and later the days since, through today.

    A product that exists is never touched, so the stock that its owner set is kept.
    """
    items, today = catalogue(), scope.tenant.today()
    with scoped(scope):
        lock_sales(scope)
        last = _demo_batches(scope).order_by("end").last()
        start = last.end + timedelta(days=1) if last else today - timedelta(days=DAYS - 1)
        if start > today:
            return
        ids = dict(Product.objects.filter(tenant=scope.tenant_id).values_list("sku_key", "pk"))
        for item in items:
            if folded(item.sku) not in ids:
                ids[folded(item.sku)] = add_product(
                    scope,
                    name=item.name,
                    price=item.price,
                    sku=item.sku,
                    stock=item.stock,
                    category=item.category,
                    reorder_level=item.reorder_level,
                ).pk
                buying = {name: getattr(item, name) for name in _MADE_UP_FIELDS}
                Product.objects.filter(pk=ids[folded(item.sku)]).update(**buying)
        days = [start + timedelta(days=offset) for offset in range((today - start).days + 1)]
        sales = [sale for day in days for sale in sales_on(day, items, scope.tenant.zone)]
        batch = Import.objects.create(
            tenant_id=scope.tenant_id,
            kind=Import.Kind.DEMO,
            rows=len(sales),
            imported=len(sales),
            net_total=sum(sale.amount for sale in sales),
            start=start,
            end=today,
        )
        lines = [
            Sale(batch.pk, ids[folded(sku)], order, "", at.date(), at, quantity, amount)
            for sku, order, at, quantity, amount in sales
        ]
        insert_sales(scope, lines)
        refresh_statistics(SaleLine, Product)
        settle_sales(scope, days=days, product_ids=())
        audit(scope, "demo.seeded", batch.pk, imported=len(sales))


def has_demo(scope: Scope) -> bool:
    with scoped(scope):
        return _demo_batches(scope).exists()


def try_demo(scope: Scope) -> None:
    """Seed the demo for an admin, unless the shop has products of its own."""
    require_admin(scope, _ADMINS_ONLY)
    with scoped(scope):
        lock_sales(scope)
        if not has_demo(scope) and Product.objects.filter(tenant=scope.tenant_id).exists():
            raise Conflict("This shop has products of its own, and the demo's would mix with them.")
        seed_demo_shop(scope)


def remove_demo(scope: Scope) -> None:
    """Delete its sales, and its products except any that was renamed or is in real data."""
    require_admin(scope, _ADMINS_ONLY)
    batches = _demo_batches(scope)
    lines = SaleLine.objects.filter(tenant=scope.tenant_id, batch__in=batches)
    with scoped(scope):
        lock_sales(scope)
        if (first := batches.order_by("pk").first()) is None:
            return
        days = set(lines.values_list("day", flat=True).distinct())
        deleted, _ = lines.delete()
        batches.delete()
        settle_sales(scope, days=days, product_ids=())
        _remove_products(scope, seeded_at=first.created_at)
        audit(scope, "demo.removed", lines=deleted)


def _remove_products(scope: Scope, *, seeded_at: datetime) -> None:
    """One that stays loses its made-up figures, which would pass for real margins and stock."""
    items = {folded(item.sku): item for item in catalogue()}
    products = Product.objects.filter(tenant=scope.tenant_id, sku_key__in=list(items))
    changes = ProductChange.objects.filter(tenant=scope.tenant_id, product__in=products)
    stated: dict[int, set[str]] = defaultdict(set)
    for pk, after in changes.values_list("product", "after"):
        stated[pk].update(after)
    used = stated.keys() | exported_products(scope).keys()
    orders = PurchaseOrder.objects.filter(tenant=scope.tenant_id)
    made_up = [x.pk for x in products if x.pk not in used and x.name == items[x.sku_key].name]
    real = PurchaseLine.objects.filter(tenant=scope.tenant_id).exclude(product__in=made_up)
    orders.exclude(pk__in=real.values("order")).delete()
    for product in products.select_for_update().order_by("pk"):
        item = items[product.sku_key]
        if product.name == item.name and product.pk not in used:
            product.delete()
            continue
        for name in _MADE_UP_FIELDS:
            if name not in stated[product.pk] and getattr(product, name) == getattr(item, name):
                setattr(product, name, "" if name == "supplier" else None)
        if product.counted_at and product.counted_at <= seeded_at:
            product.stock = product.counted_at = None
            product.sold_since_count = product.oversold = Decimal(0)
        product.save()


def _demo_batches(scope: Scope) -> QuerySet[Import]:
    return Import.objects.filter(tenant=scope.tenant_id, kind=Import.Kind.DEMO)
