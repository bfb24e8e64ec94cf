"""Adds up the sales that shops already have. The SQL is fixed here, as the tables stand now."""

from typing import Any

from django.db import migrations

from tenants.scope import Scope, scoped

COLUMNS = "lines, unpriced, quantity, amount, refunded, discount, tax"
SUMS = """
    count(*) AS lines, count(*) - count(amount) AS unpriced, sum(quantity) AS quantity,
    sum(amount) AS amount, -sum(amount) FILTER (
        WHERE amount < 0 AND quantity <= 0 AND coalesce(discount, 0) <= 0
    ) AS refunded,
    sum(discount) AS discount, sum(tax) AS tax
"""
STATEMENTS = (
    "DELETE FROM store_copilot_productday WHERE tenant_id = %(tenant)s",
    "DELETE FROM store_copilot_shophour WHERE tenant_id = %(tenant)s",
    f"""
    INSERT INTO store_copilot_productday
        (tenant_id, day, location, product_id, {COLUMNS}, cost, costed_amount, uncosted_quantity)
    SELECT tenant_id, day, location, product_id, {SUMS},
        sum(cost) FILTER (WHERE amount IS NOT NULL),
        sum(amount) FILTER (WHERE cost IS NOT NULL),
        sum(quantity) FILTER (WHERE amount IS NOT NULL AND cost IS NULL)
    FROM store_copilot_saleline WHERE tenant_id = %(tenant)s
    GROUP BY 1, 2, 3, 4 ORDER BY day
    """,
    f"""
    INSERT INTO store_copilot_shophour
        (tenant_id, day, location, hour, {COLUMNS}, orders, unnumbered)
    SELECT %(tenant)s, day, location, hour, sum(lines), sum(unpriced), sum(quantity),
        sum(amount), sum(refunded), sum(discount), sum(tax),
        count(*) FILTER (WHERE row_number = 1 AND paid > 0 AND "order" <> ''),
        coalesce(sum(paid) FILTER (WHERE "order" = ''), 0)
    FROM (
        SELECT *, row_number() OVER (PARTITION BY day, location, "order" ORDER BY paid = 0, hour)
        FROM (
            SELECT day, location, "order", extract(hour FROM sold_at AT TIME ZONE %(zone)s) AS hour,
                {SUMS}, count(*) FILTER (WHERE coalesce(amount, quantity) > 0) AS paid
            FROM store_copilot_saleline WHERE tenant_id = %(tenant)s
            GROUP BY 1, 2, 3, 4
        ) parts
    ) placed
    GROUP BY day, location, hour
    """,
)


def sum_existing_sales(apps: Any, schema_editor: Any) -> None:
    tenants = apps.get_model("tenants", "Tenant").objects.values_list("pk", "timezone")
    for tenant, zone in list(tenants):
        with scoped(Scope(tenant)), schema_editor.connection.cursor() as cursor:
            for statement in STATEMENTS:
                cursor.execute(statement, {"tenant": tenant, "zone": zone})


class Migration(migrations.Migration):
    dependencies = [("store_copilot", "0004_sales_sums")]

    operations = [migrations.RunPython(sum_existing_sales, migrations.RunPython.noop)]
