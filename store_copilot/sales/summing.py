"""Keeps the sums that reports read equal to the sale lines."""

from collections.abc import Collection
from datetime import date
from typing import Any

from django.db import connection

from store_copilot.models import ProductDay, SaleLine, ShopHour
from tenants.scope import Scope

_HOURS, _PRODUCTS = ShopHour._meta.db_table, ProductDay._meta.db_table
_THOSE_DAYS = "WHERE tenant_id = %(tenant)s AND day = ANY(%(days)s::date[])"
_COLUMNS = "lines, unpriced, quantity, amount, refunded, discount, tax"
# No figure of a refund is positive. That tells it from an order's discount or adjustment.
_SUMS = """
    count(*) AS lines, count(*) - count(amount) AS unpriced, sum(quantity) AS quantity,
    sum(amount) AS amount, -sum(amount) FILTER (
        WHERE amount < 0 AND quantity <= 0 AND coalesce(discount, 0) <= 0
    ) AS refunded,
    sum(discount) AS discount, sum(tax) AS tax
"""
_SUM_PRODUCTS = f"""
    INSERT INTO {_PRODUCTS}
        (tenant_id, day, location, product_id, {_COLUMNS}, cost, costed_amount, uncosted_quantity)
    SELECT %(tenant)s, day, location, product_id, {_SUMS},
        sum(cost) FILTER (WHERE amount IS NOT NULL),
        sum(amount) FILTER (WHERE cost IS NOT NULL),
        sum(quantity) FILTER (WHERE amount IS NOT NULL AND cost IS NULL)
    FROM {SaleLine._meta.db_table} {_THOSE_DAYS}
    GROUP BY day, location, product_id
    ORDER BY day
"""
# Many tills number their receipts anew each morning, and each location has its own numbers.
_SUM_HOURS = f"""
    WITH parts AS (
        SELECT day, location, "order", extract(hour FROM sold_at AT TIME ZONE %(zone)s) AS hour,
            {_SUMS}, count(*) FILTER (WHERE coalesce(amount, quantity) > 0) AS paid
        FROM {SaleLine._meta.db_table} {_THOSE_DAYS}
        GROUP BY 1, 2, 3, 4
    ), placed AS (
        SELECT *, row_number() OVER (PARTITION BY day, location, "order" ORDER BY paid = 0, hour)
        FROM parts
    )
    INSERT INTO {_HOURS} (tenant_id, day, location, hour, {_COLUMNS}, orders, unnumbered)
    SELECT %(tenant)s, day, location, hour, sum(lines), sum(unpriced), sum(quantity),
        sum(amount), sum(refunded), sum(discount), sum(tax),
        count(*) FILTER (WHERE row_number = 1 AND paid > 0 AND "order" <> ''),
        coalesce(sum(paid) FILTER (WHERE "order" = ''), 0)
    FROM placed
    GROUP BY day, location, hour
"""
_MANY_ROWS = 5_000


def sum_days(scope: Scope, days: Collection[date]) -> None:
    """Add these days up again from their lines. Call it inside a scope, under `hold_sales`."""
    if not days:
        return
    zone = scope.tenant.timezone
    values: dict[str, Any] = {"tenant": scope.tenant_id, "days": sorted(set(days)), "zone": zone}
    with connection.cursor() as cursor:
        for table, statement in (_HOURS, _SUM_HOURS), (_PRODUCTS, _SUM_PRODUCTS):
            cursor.execute(f"DELETE FROM {table} {_THOSE_DAYS}", values)
            cursor.execute(statement, values)
        if cursor.rowcount >= _MANY_ROWS:  # Or the first report is planned for empty tables.
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {_HOURS}, {_PRODUCTS}")
