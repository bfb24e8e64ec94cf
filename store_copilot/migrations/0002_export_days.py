import json
import unicodedata
from collections import defaultdict
from datetime import datetime, time, timedelta
from decimal import Decimal
from hashlib import blake2b
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

import django.contrib.postgres.fields
import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models

import tenants.isolation

# Each sale line, once for the import that brought it and once for each other that had it.
HELD_LINES = """
    WITH held AS (
        SELECT id, batch_id FROM store_copilot_saleline WHERE tenant_id = %(tenant)s
        UNION SELECT unnest(line_ids), batch_id FROM store_copilot_overlap
        WHERE tenant_id = %(tenant)s
    )
    SELECT day, held.batch_id, "order", location, product_id,
        coalesce((extract(epoch FROM sold_at) * 1000000)::bigint, 0), trim_scale(quantity)::text,
        coalesce(trim_scale(amount)::text, ''), coalesce(trim_scale(discount)::text, ''),
        coalesce(trim_scale(tax)::text, ''), coalesce(trim_scale(cost)::text, '')
    FROM held JOIN store_copilot_saleline AS line USING (id)
    WHERE held.batch_id = ANY(%(batches)s::bigint[])
    ORDER BY day, held.batch_id, id
"""


def record_exports(apps: Apps, schema_editor: Any) -> None:
    """Write what each import said of each day. No sale line is added or removed."""
    with schema_editor.connection.cursor() as cursor:
        # Or the checks would wait, and keep the tables from being altered afterwards.
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        for tenant in apps.get_model("tenants", "Tenant").objects.all():
            cursor.execute("SELECT set_config('symfonic.tenant', %s, true)", [str(tenant.pk)])
            merge_locations(apps, tenant)
            if batch_ids := date_imports(apps, tenant):
                products = apps.get_model("store_copilot", "Product").objects.filter(tenant=tenant)
                refund_ids = set(products.filter(name="Order refund").values_list("pk", flat=True))
                with schema_editor.connection.chunked_cursor() as lines:
                    lines.execute(HELD_LINES, {"tenant": tenant.pk, "batches": batch_ids})
                    for day, rows in groupby(lines, key=lambda row: row[0]):
                        record_day(apps, tenant, day, rows, refund_ids)
        cursor.execute("SELECT set_config('symfonic.tenant', '', true)")


def merge_locations(apps: Apps, tenant: Any) -> None:
    """Names that differ only in letter case or spacing take their first spelling."""
    tables = [apps.get_model("store_copilot", x) for x in ("SaleLine", "ShopHour", "ProductDay")]
    names = tables[0].objects.filter(tenant=tenant).values_list("location")
    spellings: dict[str, str] = {}
    for name, _ in names.annotate(first=models.Min("pk")).order_by("first"):
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        for table in tables if spellings.setdefault(key, name) != name else ():
            table.objects.filter(tenant=tenant, location=name).update(location=spellings[key])


def date_imports(apps: Apps, tenant: Any) -> list[int]:
    """These imports only ever added. A database's also gets a line in the history, for its undo."""
    imports = apps.get_model("store_copilot", "Import").objects.filter(tenant=tenant)
    batches = list(imports.filter(kind__in=["sales", "database"]))
    for batch in batches:
        batch.overlap, batch.as_of = "merged", batch.created_at
        if batch.kind == "sales":
            batch.as_of = last_sale(batch, ZoneInfo(tenant.timezone))
        else:
            counts = ("kind", "rows", "imported", "duplicates", "skipped", "start", "end")
            total = None if batch.net_total is None else f"{batch.net_total.normalize():f}"
            apps.get_model("store_copilot", "ImportJob").objects.create(
                tenant=tenant,
                name=batch.name,
                status="completed",
                is_sync=True,
                progress=1,
                result={name: getattr(batch, name) for name in counts} | {"net_total": total},
                batch=batch,
                created_at=batch.created_at,
            )
        batch.save()
    return [batch.pk for batch in batches]


def last_sale(batch: Any, zone: ZoneInfo) -> datetime:
    """A date after the upload was mistyped, and does not count."""
    uploaded = batch.created_at.astimezone(zone).date()
    possible = uploaded + timedelta(days=1)
    last = batch.lines.filter(day__lte=possible).aggregate(
        last_day=models.Max("day", default=min(batch.start, uploaded)), at=models.Max("sold_at")
    )
    day = batch.end if batch.end <= possible else last["last_day"]
    midnight = datetime.combine(day, time.min, zone)
    return max(midnight, last["at"] or midnight)


def record_day(apps: Apps, tenant: Any, day: Any, rows: Any, refund_ids: set[int]) -> None:
    """`refund_ids` are the products under which whole orders' refunds were stored."""
    said, products = defaultdict(list), {}
    for batch_id, own in groupby(rows, key=lambda row: row[1]):
        orders: dict[object, Any] = {}
        for at, (_, _, number, location, *line) in enumerate(own):
            key = (number.casefold(), location) if number else at
            orders.setdefault(key, [number, location, [], 0, False])[2].append(line)
        for order in orders.values():
            order[2].sort()
            refunds = (x for line in order[2] if line[0] in refund_ids for x in (line[3], line[5]))
            order[3] = -float(sum(Decimal(x or 0) for x in refunds)) or 0
        text = json.dumps(sorted(orders.values()), separators=(",", ":"), ensure_ascii=False)
        said[text].append(batch_id)
        products[text] = sorted({line[0] for order in orders.values() for line in order[2]})
    for text, batch_ids in said.items():
        apps.get_model("store_copilot", "ExportDay").objects.create(
            tenant=tenant,
            day=day,
            orders=text,
            digest=blake2b(text.encode(), digest_size=16).hexdigest(),
            batch_ids=batch_ids,
            product_ids=products[text],
        )


class Migration(migrations.Migration):
    dependencies = [
        ("store_copilot", "0001_initial"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ExportDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("orders", models.TextField()),
                ("digest", models.CharField(max_length=32)),
                (
                    "batch_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), size=None
                    ),
                ),
                (
                    "product_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), size=None
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="connection",
            name="missing",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="formerlabel",
            name="batch",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="store_copilot.import",
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="as_of",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="import",
            name="overlap",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="import",
            name="renames",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="importjob",
            name="is_sync",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="saleline",
            index=models.Index(fields=["tenant", "day"], name="sale_by_day"),
        ),
        migrations.AddConstraint(
            model_name="formerlabel",
            constraint=tenants.isolation.SameTenant(
                field="batch", name="store_copilot_formerlabel_batch_tenant"
            ),
        ),
        migrations.AddField(
            model_name="exportday",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddIndex(
            model_name="exportday",
            index=models.Index(fields=["tenant", "day"], name="export_day_by_day"),
        ),
        migrations.AddConstraint(
            model_name="exportday",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_exportday_rls"),
        ),
        migrations.RunPython(record_exports),
        migrations.DeleteModel(name="Overlap"),
        migrations.RemoveConstraint(
            model_name="connection",
            name="store_copilot_connection_sales_batch_tenant",
        ),
        migrations.RemoveConstraint(
            model_name="saleline",
            name="each_sale_once",
        ),
        migrations.RemoveField(
            model_name="connection",
            name="sales_batch",
        ),
        migrations.RemoveField(
            model_name="saleline",
            name="fingerprint",
        ),
    ]
