"""Saves what an import changed in products, so that older sales files still find them."""

from collections.abc import Mapping, Sequence

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet

from store_copilot.models import FormerLabel, Product, SaleLine
from store_copilot.names import folded
from store_copilot.stock import levels
from tenants.scope import Scope

DETAILS = ("sku", "name", "category", "price", "cost", "supplier", "lead_days", "reorder_level")
Label = tuple[str, str]  # A SKU and a name.


def save_products(products: Sequence[Product]) -> None:
    """Products that exist and are locked. One statement: `bulk_update` takes seconds a thousand."""
    for product in products:
        product.sku_key = folded(product.sku)
    names = ("id", "sku_key", *DETAILS, *levels.FIELDS)
    types = {field.name: field.db_type(connection) for field in Product._meta.fields}
    arrays = ", ".join(f"%s::{types[name]}[]" for name in names)
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Product._meta.db_table} AS old "
            f"SET {', '.join(f'{name} = new.{name}' for name in names[1:])} "
            f"FROM unnest({arrays}) AS new ({', '.join(names)}) WHERE old.id = new.id",
            [[getattr(product, name) for product in products] for name in names],
        )


def keep_labels(scope: Scope, labels: Mapping[int, Label], sales: QuerySet[SaleLine]) -> None:
    """Keep the label that each product is losing, if one of these sales may have come under it."""
    products = Product.objects.filter(tenant=scope.tenant_id, pk__in=labels)
    sold = products.filter(Exists(sales.filter(product=OuterRef("pk"))))
    FormerLabel.objects.bulk_create(
        FormerLabel(tenant_id=scope.tenant_id, product_id=pk, sku=labels[pk][0], name=labels[pk][1])
        for pk in sold.values_list("pk", flat=True)
    )
