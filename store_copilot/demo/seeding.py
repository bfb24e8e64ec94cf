"""Gives a tenant the demo's catalogue and sales."""

from datetime import timedelta

from store_copilot.catalogue import add_product
from store_copilot.demo.data import catalogue, sales_on
from store_copilot.models import Import, Product
from store_copilot.names import folded
from store_copilot.sales.recording import hold_sales, record_sales, unrecorded
from store_copilot.sales.settling import settle_sales
from tenants.audit import audit
from tenants.scope import Scope, scoped

DAYS = 90


def seed_demo_shop(scope: Scope) -> None:
    """Add what is missing: 90 days of sales at first, and later the days since, through today.

    A product that exists is never touched, so the stock that its owner set stands.
    """
    items, today = catalogue(), scope.tenant.today()
    with scoped(scope):
        hold_sales(scope)
        batches = Import.objects.filter(tenant=scope.tenant_id, kind=Import.Kind.DEMO)
        last = batches.order_by("end").last()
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
                buying = {"cost": item.cost, "supplier": item.supplier, "lead_days": item.lead_days}
                Product.objects.filter(pk=ids[folded(item.sku)]).update(**buying)
        days = [start + timedelta(days=offset) for offset in range((today - start).days + 1)]
        sales = [sale for day in days for sale in sales_on(day, items, scope.tenant.zone)]
        fresh = unrecorded(scope, sales)
        batch = Import.objects.create(
            tenant_id=scope.tenant_id,
            kind=Import.Kind.DEMO,
            rows=len(sales),
            imported=len(fresh),
            duplicates=len(sales) - len(fresh),
            net_total=sum(sale.amount for sale in sales),
            start=start,
            end=today,
        )
        record_sales(batch, fresh, ids)
        settle_sales(scope, days=days, product_ids=())
        audit(scope, "demo.seeded", batch.pk, imported=len(fresh))
