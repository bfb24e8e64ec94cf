"""Sale lines with exactly the fields that a test names, whatever files can or cannot give."""

from datetime import datetime
from decimal import Decimal

from store_copilot.models import Import, Product, SaleLine
from store_copilot.names import folded
from store_copilot.sales import lock_sales, settle_sales
from tenants.scope import scoped

SALES_TOOLS = [
    *("top_sellers", "slow_sellers", "sales_trend", "sales_chart", "revenue_summary"),
    *("compare_periods", "sales_breakdown", "margins", "busiest_hours", "sold_together"),
    "sales_movers",
]


def line(when, sku, quantity=1, amount=None, order="", **fields):
    """`when` is a day, or a time in the shop's zone."""
    return {
        "when": when,
        "sku": sku,
        "quantity": quantity,
        "amount": amount,
        "order": order,
    } | fields


def record(scope, *lines):
    """A product that the shop lacks is made, and named after its SKU."""
    with scoped(scope):
        lock_sales(scope)
        rows = [_row(scope, **each) for each in lines]
        days = {row.day for row in rows}
        batch = Import.objects.create(
            tenant_id=scope.tenant_id,
            kind=Import.Kind.SALES,
            rows=len(rows),
            imported=len(rows),
            net_total=0,
            start=min(days),
            end=max(days),
        )
        for row in rows:
            row.batch = batch
        SaleLine.objects.bulk_create(rows)
        settle_sales(scope, days=days, product_ids={row.product_id for row in rows})


def change(scope, sku, **fields):
    with scoped(scope):
        assert Product.objects.filter(sku=sku).update(**fields) == 1


def _row(scope, when, sku, quantity, **fields):
    product, _ = Product.objects.get_or_create(
        tenant_id=scope.tenant_id, sku_key=folded(sku), defaults={"sku": sku, "name": sku.title()}
    )
    moment = datetime.fromisoformat(when).replace(tzinfo=scope.tenant.zone)
    return SaleLine(
        tenant_id=scope.tenant_id,
        product=product,
        day=moment.date(),
        sold_at=moment if ":" in when else None,
        quantity=Decimal(str(quantity)),
        **fields,
    )
