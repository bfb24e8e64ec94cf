"""Imports a sales file, all of it or none."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from store_copilot.analytics.figures import rounded
from store_copilot.importing.dates import Order
from store_copilot.importing.numbers import Mark
from store_copilot.importing.products import match_products
from store_copilot.importing.reader import Skipped, read_sales
from store_copilot.models import Import, Product
from store_copilot.recording import Sale, hold_sales, record_sales, unrecorded
from store_copilot.settling import settle_sales
from tenants.audit import audit
from tenants.errors import Invalid
from tenants.scope import Scope, scoped
from tenants.text import storable


@dataclass(frozen=True)
class ImportResult:
    """The total and the days are the file's, duplicates included, to compare with the till."""

    kind: str
    rows: int
    imported: int
    duplicates: int
    skipped: int
    net_total: Decimal
    start: date
    end: date
    new_products: int
    new_charges: tuple[str, ...]
    skipped_rows: tuple[Skipped, ...]


def import_sales(
    scope: Scope,
    *,
    content: bytes,
    name: str = "",
    dry_run: bool = False,
    encoding: str = "utf-8",
    date_order: Order | None = None,
    decimal: Mark | None = None,
) -> ImportResult:
    """Add the file's sales that the shop lacks, and their products. No stock changes."""
    tenant = scope.tenant
    lines, skipped = read_sales(
        content,
        zone=tenant.zone,
        currency=tenant.currency,
        encoding=encoding,
        date_order=date_order,
        decimal=decimal,
    )
    if not lines:
        why = f" Line {skipped[0].line}: {skipped[0].reason}" if skipped else ""
        raise Invalid(f"The file has no sale that can be read.{why}")
    with scoped(scope):
        hold_sales(scope)
        keys, products = match_products(scope, lines)
        sales = [
            Sale(key, line.order, line.day, line.sold_at, line.quantity, line.amount)
            for key, line in zip(keys, lines, strict=True)
        ]
        fresh = unrecorded(scope, sales)
        batch = Import(
            tenant_id=scope.tenant_id,
            kind=Import.Kind.SALES.value,
            name=storable(name)[:255],
            rows=len(lines) + len(skipped),
            imported=len(fresh),
            duplicates=len(lines) - len(fresh),
            skipped=len(skipped),
            net_total=sum(line.amount for line in lines),
            start=min(line.day for line in lines),
            end=max(line.day for line in lines),
        )
        if fresh and not dry_run:
            _save(scope, batch, products, fresh)
    return ImportResult(
        kind=batch.kind,
        rows=batch.rows,
        imported=batch.imported,
        duplicates=batch.duplicates,
        skipped=batch.skipped,
        net_total=rounded(batch.net_total, tenant.currency),
        start=batch.start,
        end=batch.end,
        new_products=sum(not product.is_charge for product in products),
        new_charges=tuple(sorted(product.name for product in products if product.is_charge)),
        skipped_rows=tuple(skipped),
    )


def _save(scope: Scope, batch: Import, products: list[Product], sales: dict[str, Sale]) -> None:
    batch.save()
    # A product that someone has registered meanwhile under one of these SKUs stands.
    Product.objects.bulk_create(products, batch_size=2000, ignore_conflicts=True)
    ids = dict(Product.objects.filter(tenant=scope.tenant_id).values_list("sku_key", "pk"))
    record_sales(batch, sales, ids)
    sold = {ids[sale.sku_key] for sale in sales.values()}
    settle_sales(scope, days={sale.day for sale in sales.values()}, product_ids=sold)
    audit(scope, "sales.imported", batch.pk, imported=batch.imported, skipped=batch.skipped)
