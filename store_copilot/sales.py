"""Writes sale lines: deduplicates by fingerprint, inserts in bulk, and rebuilds the daily sums."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Model

from store_copilot.models import Import, ProductDay, SaleLine, ShopHour
from store_copilot.names import folded
from store_copilot.stock.levels import notify_low_stock, recalculate_stock
from tenants.db import advisory_lock, insert_rows
from tenants.scope import Scope

CHUNK_LINES = 10_000
# From `order` on, these are in the order of `Sale`'s fields.
_LINE_COLUMNS = {
    "batch_id": "bigint",
    "fingerprint": "uuid",
    "product_id": "bigint",
    '"order"': "text",
    "day": "date",
    "sold_at": "timestamptz",
    **dict.fromkeys(("quantity", "amount", "discount", "tax", "cost"), "numeric"),
    "location": "text",
}
_location_key = lru_cache(1024)(folded)

_HOURS_TABLE, _PRODUCTS_TABLE = ShopHour._meta.db_table, ProductDay._meta.db_table
_WHERE_DAYS = "WHERE tenant_id = %(tenant)s AND day = ANY(%(days)s::date[])"
_SUM_COLUMNS = "lines, unpriced, quantity, amount, refunded, discount, tax"
# No figure of a refund is positive. That tells it from an order's discount or adjustment.
_SUMS = """
    count(*) AS lines, count(*) - count(amount) AS unpriced, sum(quantity) AS quantity,
    sum(amount) AS amount, -sum(amount) FILTER (
        WHERE amount < 0 AND quantity <= 0 AND coalesce(discount, 0) <= 0
    ) AS refunded,
    sum(discount) AS discount, sum(tax) AS tax
"""
_SUM_PRODUCTS = f"""
    INSERT INTO {_PRODUCTS_TABLE}
        (tenant_id, day, location, product_id, {_SUM_COLUMNS},
        cost, costed_amount, uncosted_quantity)
    SELECT %(tenant)s, day, location, product_id, {_SUMS},
        sum(cost) FILTER (WHERE amount IS NOT NULL),
        sum(amount) FILTER (WHERE cost IS NOT NULL),
        sum(quantity) FILTER (WHERE amount IS NOT NULL AND cost IS NULL)
    FROM {SaleLine._meta.db_table} {_WHERE_DAYS}
    GROUP BY day, location, product_id
    ORDER BY day
"""
# Many tills number their receipts anew each morning, and each location has its own numbers.
_SUM_HOURS = f"""
    WITH parts AS (
        SELECT day, location, "order", extract(hour FROM sold_at AT TIME ZONE %(zone)s) AS hour,
            {_SUMS}, count(*) FILTER (WHERE coalesce(amount, quantity) > 0) AS paid
        FROM {SaleLine._meta.db_table} {_WHERE_DAYS}
        GROUP BY 1, 2, 3, 4
    ), placed AS (
        SELECT *, row_number() OVER (PARTITION BY day, location, "order" ORDER BY paid = 0, hour)
        FROM parts
    )
    INSERT INTO {_HOURS_TABLE} (tenant_id, day, location, hour, {_SUM_COLUMNS}, orders, unnumbered)
    SELECT %(tenant)s, day, location, hour, sum(lines), sum(unpriced), sum(quantity),
        sum(amount), sum(refunded), sum(discount), sum(tax),
        count(*) FILTER (WHERE row_number = 1 AND paid > 0 AND "order" <> ''),
        coalesce(sum(paid) FILTER (WHERE "order" = ''), 0)
    FROM placed
    GROUP BY day, location, hour
"""
_ANALYZE_AFTER_ROWS = 5_000


class Sale(NamedTuple):
    """A sale line that is matched to a product, and ready to insert."""

    sku_key: str
    order: str
    day: date
    sold_at: datetime | None
    quantity: Decimal
    amount: Decimal | None
    discount: Decimal | None = None
    tax: Decimal | None = None
    cost: Decimal | None = None
    location: str = ""
    first_key: str = ""  # The SKU key that the product was first sold under, if it has changed.


class Deduplicated(NamedTuple):
    fresh: dict[str, Sale]  # By fingerprint.
    repeated: list[int]  # The ids of the lines on record that the others are.


def lock_sales(scope: Scope) -> None:
    """Serialise writers of this shop's sales, until the transaction ends."""
    advisory_lock(f"sales:{scope.tenant_id}")


def deduplicate(scope: Scope, sales: Sequence[Sale]) -> Deduplicated:
    """Separate new sales from recorded ones. Call it inside a scope, with whole days.

    Identical lines are numbered, so three in a file against two on record leave one.
    """
    known, locations = {}, set()
    rows = SaleLine.objects.filter(tenant=scope.tenant_id, day__in={sale.day for sale in sales})
    for pk, fingerprint, location in rows.values_list("pk", "fingerprint", "location"):
        known[fingerprint.hex] = pk
        locations.add(_location_key(location))
    seen: Counter[str] = Counter()
    fresh, repeated = {}, []
    for sale in sales:
        identity = _identity(sale, _location_key(sale.location))
        seen[identity] += 1
        if (key := _fingerprint(identity, seen[identity])) in known:
            repeated.append(known[key])
        else:
            fresh[key] = sale
    # One export of a sale may name its location where another has no such column.
    named, unnamed = sorted(locations - {""}), sorted(locations & {""})
    for key, sale in list(fresh.items()):
        for location in unnamed if sale.location else named:
            identity = _identity(sale, location)
            if line_id := known.get(_fingerprint(identity, seen[identity] + 1)):
                seen[identity] += 1
                repeated.append(line_id)
                del fresh[key]
                break
    return Deduplicated(fresh, repeated)


def insert_sales(
    scope: Scope, batch: Import, sales: Mapping[str, Sale], product_ids: Mapping[str, int]
) -> None:
    """`sales` is by fingerprint, and `product_ids` by SKU key. Refresh the statistics after."""
    items = list(sales.items())
    for at in range(0, len(items), CHUNK_LINES):
        rows = [
            # Each column is sent as an array literal, in which None is written NULL.
            (
                batch.pk,
                key,
                product_ids[sale.sku_key],
                *("NULL" if x is None else x for x in sale[1:-1]),
            )
            for key, sale in items[at : at + CHUNK_LINES]
        ]
        insert_rows(scope, SaleLine, _LINE_COLUMNS, rows)


def refresh_statistics(*models: type[Model]) -> None:
    # Until the planner knows of new rows it takes a new shop for an empty one, and may join each
    # of its sales to each of its products.
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(x._meta.db_table for x in models)}")


def _identity(sale: Sale, location: str) -> str:
    """The text that is hashed. Stored fingerprints depend on it, so it must not change."""
    # An order number places a line within its day. Without one the time does, to the minute,
    # because a spreadsheet drops the seconds when it saves.
    place = sale.order.casefold()
    if sale.sold_at and not place:
        place = f"{sale.sold_at.astimezone(UTC):%H:%M}"
    amount = "unknown" if sale.amount is None else f"{sale.amount.normalize() + 0:f}"
    figures = f"{sale.quantity.normalize() + 0:f}\n{amount}"
    identity = f"{sale.day}\n{place}\n{sale.first_key or sale.sku_key}\n{figures}"
    return f"{identity}\n@{location}" if location else identity


def _fingerprint(identity: str, number: int) -> str:
    return hashlib.blake2b(f"{identity}\n{number}".encode(), digest_size=16).hexdigest()


def sum_days(scope: Scope, days: Collection[date]) -> None:
    """Rebuild these days' sums from their lines. Call it inside a scope, under `lock_sales`."""
    if not days:
        return
    zone = scope.tenant.timezone
    values: dict[str, Any] = {"tenant": scope.tenant_id, "days": sorted(set(days)), "zone": zone}
    with connection.cursor() as cursor:
        for table, statement in (_HOURS_TABLE, _SUM_HOURS), (_PRODUCTS_TABLE, _SUM_PRODUCTS):
            cursor.execute(f"DELETE FROM {table} {_WHERE_DAYS}", values)
            cursor.execute(statement, values)
        if (
            cursor.rowcount >= _ANALYZE_AFTER_ROWS
        ):  # Or the first report is planned for empty tables.
            refresh_statistics(ShopHour, ProductDay)


def settle_sales(scope: Scope, *, days: Collection[date], product_ids: Collection[int]) -> None:
    """Update the sums and the stock after lines were added or deleted.

    Call it under `lock_sales`, before the audit entry. `days` must hold every day on which a line
    changed: reports read only the sums.
    """
    sum_days(scope, days)
    notify_low_stock(scope, recalculate_stock(scope, product_ids))
