"""Writes sale lines in bulk, and rebuilds the daily sums."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Model

from store_copilot.models import ExportDay, ProductDay, SaleLine, ShopHour
from store_copilot.stock.levels import notify_low_stock, recalculate_stock
from tenants.db import advisory_lock, fetch, insert_rows
from tenants.scope import Scope

CHUNK_LINES = 10_000
# In the order of `Sale`'s fields.
_LINE_COLUMNS = {
    "batch_id": "bigint",
    "product_id": "bigint",
    '"order"': "text",
    "location": "text",
    "day": "date",
    "sold_at": "timestamptz",
    **dict.fromkeys(("quantity", "amount", "discount", "tax", "cost"), "numeric"),
}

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
    """A sale line that is ready to insert."""

    batch_id: int
    product_id: int
    order: str
    location: str
    day: date
    sold_at: datetime | None
    quantity: Decimal | str | None
    amount: Decimal | str | None
    discount: Decimal | str | None = None
    tax: Decimal | str | None = None
    cost: Decimal | str | None = None


def lock_sales(scope: Scope) -> None:
    """Serialise writers of this shop's sales, until the transaction ends."""
    advisory_lock(f"sales:{scope.tenant_id}")


def insert_sales(scope: Scope, sales: Sequence[Sale]) -> None:
    for at in range(0, len(sales), CHUNK_LINES):
        # Each column is sent as an array literal, in which None is written NULL.
        part = sales[at : at + CHUNK_LINES]
        rows = [tuple("NULL" if x is None else x for x in sale) for sale in part]
        insert_rows(scope, SaleLine, _LINE_COLUMNS, rows)


def exported_products(scope: Scope) -> dict[int, int]:
    """Each product that some export has sold, even in a replaced order, and the first of them."""
    sql = f"""
        SELECT product, min(batch_ids[1])
        FROM {ExportDay._meta.db_table}, unnest(product_ids) AS product
        WHERE tenant_id = %(tenant)s GROUP BY product
    """
    return dict(fetch(sql, tenant=scope.tenant_id))


def refresh_statistics(*models: type[Model]) -> None:
    # Until the planner knows of new rows it takes a new shop for an empty one, and may join each
    # of its sales to each of its products.
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(x._meta.db_table for x in models)}")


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
        # Or the first report is planned for empty tables.
        if cursor.rowcount >= _ANALYZE_AFTER_ROWS:
            refresh_statistics(ShopHour, ProductDay)


def settle_sales(scope: Scope, *, days: Collection[date], product_ids: Collection[int]) -> None:
    """Update the sums and the stock after lines were added or deleted.

    Call it under `lock_sales`, before the audit entry. `days` must hold every day on which a line
    changed: reports read only the sums.
    """
    sum_days(scope, days)
    notify_low_stock(scope, recalculate_stock(scope, product_ids))
