"""How counts, movements and sales combine. docs/store.md explains the rule.

Stock is the last count, with the movements since, less what was sold after the count. It is worked
out from the sales on record, so it does not matter how often, or in what order, they were imported.
"""

from collections.abc import Collection
from datetime import datetime
from decimal import Decimal

from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from memory.reminders import fire_event
from store_copilot.models import MAX_STOCK, Import, Product, SaleLine
from tenants.scope import Scope

LOW_STOCK_EVENT = "stock_low"
STOCK_FIELDS = ("stock", "counted_at", "sold_since_count", "oversold")


def set_count(product: Product, count: Decimal, at: datetime | None = None) -> None:
    """Earlier sales no longer matter. For an `at` in the past, recalculate the stock afterwards."""
    product.stock, product.counted_at = count, at or timezone.now()
    product.sold_since_count = product.oversold = Decimal(0)


def move_stock(product: Product, change: Decimal) -> None:
    """Add to the stock or take from it. What would go below zero is kept in `oversold`."""
    assert product.stock is not None
    balance = product.stock - product.oversold + change
    product.stock = min(max(balance, Decimal(0)), Decimal(MAX_STOCK))
    product.oversold = max(-balance, Decimal(0))


def lock_products(products: QuerySet[Product]) -> None:
    """In one order, and before the tenant's lock is taken, so that writers cannot deadlock."""
    list(products.select_for_update(no_key=True).order_by("pk").values_list("pk"))


def recalculate_stock(scope: Scope, product_ids: Collection[int]) -> list[Product]:
    """Call it in the transaction that changed these products' sales. Returns those newly low.

    It locks them, so call it before anything is audited.
    """
    counted = Product.objects.filter(tenant=scope.tenant_id, pk__in=product_ids, is_charge=False)
    counted = counted.exclude(stock=None).exclude(counted_at=None)
    products = list(counted.select_for_update(no_key=True).order_by("pk"))
    if not products:
        return []
    sold, newly_low, changed = _sold_since_counts(scope, products), [], []
    for product in products:
        if more := sold.get(product.pk, 0) - product.sold_since_count:
            was_low = product.is_low
            move_stock(product, -more)
            product.sold_since_count += more
            changed.append(product)
            newly_low += [product] if product.is_low and not was_low else []
    Product.objects.bulk_update(changed, STOCK_FIELDS, batch_size=1000)
    return newly_low


def notify_low_stock(scope: Scope, newly_low: Collection[Product]) -> None:
    """Fire one reminder event for all, and one for each. It takes the tenant's lock."""
    names = [LOW_STOCK_EVENT, *(f"{LOW_STOCK_EVENT}:{product.sku_key}" for product in newly_low)]
    for name in names if newly_low else ():
        fire_event(Scope(scope.tenant_id), name=name[:100])


def _sold_since_counts(scope: Scope, products: list[Product]) -> dict[int, Decimal]:
    """A sale with no time, on the day of the count, is taken to be in the count."""
    zone = scope.tenant.zone
    first = min(x.counted_at for x in products if x.counted_at).astimezone(zone).date()
    later = Q(sold_at__gt=F("product__counted_at")) | Q(
        sold_at=None, day__gt=TruncDate("product__counted_at", tzinfo=zone)
    )
    lines = SaleLine.objects.filter(later, tenant=scope.tenant_id, day__gte=first)
    # The demo's made-up sales run to the end of today, and would empty its shelves.
    lines = lines.filter(product__in=[x.pk for x in products]).exclude(batch__kind=Import.Kind.DEMO)
    return dict(lines.values_list("product").annotate(Sum("quantity")))
