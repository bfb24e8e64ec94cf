"""Takes from a database's products only what has changed there since the last sync."""

from collections.abc import Sequence
from hashlib import blake2b

from store_copilot.importing.catalogue import import_items
from store_copilot.importing.records import Item
from store_copilot.models import Connection, Import, Product, StockMovement
from store_copilot.names import folded
from tenants.scope import Scope


def take_products(
    scope: Scope, connection: Connection, items: Sequence[Item], *, dry_run: bool
) -> int:
    """Gives how many were counted. Call it under `hold_sales`, and save the connection afterwards.

    A stock figure that stands still says nothing new: counting it again would put back what has
    been sold, delivered or wasted since.
    """
    labels = Product.objects.filter(tenant=scope.tenant_id).values_list("sku", "name")
    held = {folded(text) for label in labels for text in label}
    seen, news = {}, []
    for key, item in {folded(item.sku or item.name): item for item in items}.items():
        before = connection.products_seen.get(key, {}) if key in held else {}
        seen[key] = now = _summary(item)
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


def _summary(item: Item) -> dict[str, str]:
    details = repr(item._replace(stock=None)).encode()
    return {
        "stock": "" if item.stock is None else f"{item.stock.normalize():f}",
        "details": blake2b(details, digest_size=8).hexdigest(),
    }
