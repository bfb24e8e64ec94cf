import uuid

import django.contrib.postgres.fields
import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("sales", "Sales"),
                            ("catalogue", "Catalogue"),
                            ("database", "Database"),
                            ("demo", "Demo"),
                        ],
                        max_length=20,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=255)),
                ("rows", models.PositiveIntegerField()),
                ("imported", models.PositiveIntegerField()),
                ("duplicates", models.PositiveIntegerField(default=0)),
                ("skipped", models.PositiveIntegerField(default=0)),
                ("net_total", models.DecimalField(decimal_places=6, max_digits=26, null=True)),
                ("start", models.DateField()),
                ("end", models.DateField()),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["tenant", "created_at"], name="import_by_time"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_import_rls"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("sealed_dsn", models.TextField(editable=False)),
                ("mapping", models.JSONField(null=True)),
                ("confirmed", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[("idle", "Idle"), ("queued", "Queued"), ("running", "Running")],
                        default="idle",
                        max_length=10,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("reads_all", models.BooleanField(default=True)),
                ("outcome", models.JSONField(null=True)),
                ("error", models.TextField(blank=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("products_seen", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "sales_batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="store_copilot.import",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_connection_rls"),
                    tenants.isolation.SameTenant(
                        field="sales_batch", name="store_copilot_connection_sales_batch_tenant"
                    ),
                    models.UniqueConstraint(fields=("tenant",), name="one_connection_per_shop"),
                ],
            },
        ),
        migrations.CreateModel(
            name="ImportJob",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("key_id", models.UUIDField(null=True)),
                ("name", models.CharField(max_length=255)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("undecided", "Needs an answer"),
                            ("ready", "Ready to import"),
                            ("importing", "Importing"),
                            ("checked", "Dry run"),
                            ("completed", "Imported"),
                            ("failed", "Failed"),
                            ("undone", "Undone"),
                        ],
                        max_length=20,
                    ),
                ),
                ("attended", models.BooleanField(default=False)),
                ("choices", models.JSONField(default=dict)),
                ("progress", models.FloatField(default=0)),
                ("claim", models.UUIDField(null=True)),
                ("losses", models.PositiveSmallIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                ("question", models.JSONField(null=True)),
                ("layout", models.JSONField(null=True)),
                (
                    "sample",
                    models.JSONField(
                        default=list, encoder=django.core.serializers.json.DjangoJSONEncoder
                    ),
                ),
                (
                    "result",
                    models.JSONField(
                        encoder=django.core.serializers.json.DjangoJSONEncoder, null=True
                    ),
                ),
                ("undoing", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="store_copilot.import",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="tenants.person",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["tenant", "created_at"], name="import_job_by_time"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_importjob_rls"),
                    tenants.isolation.SameTenant(
                        field="person", name="store_copilot_importjob_person_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="batch", name="store_copilot_importjob_batch_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ImportFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("content", models.BinaryField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="store_copilot.importjob",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_importfile_rls"),
                    tenants.isolation.SameTenant(
                        field="job", name="store_copilot_importfile_job_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ImportMapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("header_key", models.CharField(max_length=128)),
                ("choices", models.JSONField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_importmapping_rls"),
                    models.UniqueConstraint(
                        fields=("tenant", "header_key"), name="one_mapping_per_header"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Overlap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "line_ids",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), size=None
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="store_copilot.import",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_overlap_rls"),
                    tenants.isolation.SameTenant(
                        field="batch", name="store_copilot_overlap_batch_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Product",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sku", models.CharField(max_length=64)),
                ("sku_key", models.TextField(editable=False)),
                ("name", models.CharField(max_length=200)),
                ("category", models.CharField(blank=True, max_length=100)),
                ("price", models.DecimalField(decimal_places=4, max_digits=14, null=True)),
                ("cost", models.DecimalField(decimal_places=4, max_digits=14, null=True)),
                ("supplier", models.CharField(blank=True, max_length=200)),
                ("lead_days", models.PositiveSmallIntegerField(null=True)),
                ("stock", models.DecimalField(decimal_places=3, max_digits=14, null=True)),
                ("counted_at", models.DateTimeField(null=True)),
                (
                    "sold_since_count",
                    models.DecimalField(decimal_places=3, default=0, max_digits=20),
                ),
                ("oversold", models.DecimalField(decimal_places=3, default=0, max_digits=20)),
                ("reorder_level", models.PositiveIntegerField(null=True)),
                ("is_charge", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_product_rls"),
                    models.UniqueConstraint(
                        fields=("tenant", "sku_key"), name="one_product_per_sku"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("stock__gte", 0)), name="stock_is_not_negative"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("price__gte", 0)), name="price_is_not_negative"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="FormerLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sku", models.CharField(max_length=64)),
                ("name", models.CharField(max_length=200)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="store_copilot.product",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_formerlabel_rls"),
                    tenants.isolation.SameTenant(
                        field="product", name="store_copilot_formerlabel_product_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ProductChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.BooleanField(default=False)),
                (
                    "before",
                    models.JSONField(
                        default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder
                    ),
                ),
                (
                    "after",
                    models.JSONField(
                        default=dict, encoder=django.core.serializers.json.DjangoJSONEncoder
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="store_copilot.import",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="store_copilot.product",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_productchange_rls"),
                    tenants.isolation.SameTenant(
                        field="batch", name="store_copilot_productchange_batch_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="product", name="store_copilot_productchange_product_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ProductDay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("location", models.CharField(blank=True, max_length=100)),
                ("lines", models.PositiveIntegerField()),
                ("unpriced", models.PositiveIntegerField()),
                ("quantity", models.DecimalField(decimal_places=3, max_digits=24)),
                ("amount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("refunded", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("discount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("tax", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("cost", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("costed_amount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                (
                    "uncosted_quantity",
                    models.DecimalField(decimal_places=3, max_digits=24, null=True),
                ),
                (
                    "product",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="store_copilot.product",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["tenant", "day"], name="product_day_by_day"),
                    models.Index(fields=["product", "day"], name="product_day_by_product"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_productday_rls"),
                    tenants.isolation.SameTenant(
                        field="product", name="store_copilot_productday_product_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SaleLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order", models.CharField(blank=True, max_length=100)),
                ("day", models.DateField()),
                ("sold_at", models.DateTimeField(null=True)),
                ("quantity", models.DecimalField(decimal_places=3, max_digits=14)),
                ("amount", models.DecimalField(decimal_places=6, max_digits=20, null=True)),
                ("discount", models.DecimalField(decimal_places=6, max_digits=20, null=True)),
                ("tax", models.DecimalField(decimal_places=6, max_digits=20, null=True)),
                ("cost", models.DecimalField(decimal_places=6, max_digits=20, null=True)),
                ("location", models.CharField(blank=True, max_length=100)),
                ("fingerprint", models.UUIDField(editable=False)),
                (
                    "batch",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lines",
                        to="store_copilot.import",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sales",
                        to="store_copilot.product",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["product", "day"], name="sale_by_product"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_saleline_rls"),
                    tenants.isolation.SameTenant(
                        field="product", name="store_copilot_saleline_product_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="batch", name="store_copilot_saleline_batch_tenant"
                    ),
                    models.UniqueConstraint(
                        fields=("tenant", "day", "fingerprint"), name="each_sale_once"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ShopHour",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("location", models.CharField(blank=True, max_length=100)),
                ("lines", models.PositiveIntegerField()),
                ("unpriced", models.PositiveIntegerField()),
                ("quantity", models.DecimalField(decimal_places=3, max_digits=24)),
                ("amount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("refunded", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("discount", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("tax", models.DecimalField(decimal_places=6, max_digits=30, null=True)),
                ("hour", models.PositiveSmallIntegerField(null=True)),
                ("orders", models.PositiveIntegerField()),
                ("unnumbered", models.PositiveIntegerField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["tenant", "day"], name="shop_hour_by_day"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_shophour_rls"),
                ],
            },
        ),
        migrations.CreateModel(
            name="StockMovement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("opening", "Opening"),
                            ("adjustment", "Adjustment"),
                            ("count", "Count"),
                            ("delivery", "Delivery"),
                            ("waste", "Waste"),
                        ],
                        max_length=20,
                    ),
                ),
                ("before", models.DecimalField(decimal_places=3, max_digits=14, null=True)),
                ("after", models.DecimalField(decimal_places=3, max_digits=14)),
                ("change", models.DecimalField(decimal_places=3, max_digits=14, null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "batch",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="counts",
                        to="store_copilot.import",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="tenants.person",
                    ),
                ),
                (
                    "product",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="movements",
                        to="store_copilot.product",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="store_copilot_stockmovement_rls"),
                    tenants.isolation.SameTenant(
                        field="product", name="store_copilot_stockmovement_product_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="person", name="store_copilot_stockmovement_person_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="batch", name="store_copilot_stockmovement_batch_tenant"
                    ),
                ],
            },
        ),
    ]
