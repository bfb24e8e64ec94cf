import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0002_database_rules"),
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
                    models.CharField(choices=[("sales", "Sales"), ("demo", "Demo")], max_length=20),
                ),
                ("name", models.CharField(blank=True, max_length=255)),
                ("rows", models.PositiveIntegerField()),
                ("imported", models.PositiveIntegerField()),
                ("duplicates", models.PositiveIntegerField(default=0)),
                ("skipped", models.PositiveIntegerField(default=0)),
                ("net_total", models.DecimalField(decimal_places=6, max_digits=26)),
                ("start", models.DateField()),
                ("end", models.DateField()),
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
                ("stock", models.DecimalField(decimal_places=3, max_digits=14, null=True)),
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
                ("amount", models.DecimalField(decimal_places=6, max_digits=20)),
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
                        ],
                        max_length=20,
                    ),
                ),
                ("before", models.DecimalField(decimal_places=3, max_digits=14, null=True)),
                ("after", models.DecimalField(decimal_places=3, max_digits=14)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
        ),
        migrations.AddIndex(
            model_name="import",
            index=models.Index(fields=["tenant", "created_at"], name="import_by_time"),
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_import_rls"),
        ),
        migrations.AddConstraint(
            model_name="product",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_product_rls"),
        ),
        migrations.AddConstraint(
            model_name="product",
            constraint=models.UniqueConstraint(
                fields=("tenant", "sku_key"), name="one_product_per_sku"
            ),
        ),
        migrations.AddConstraint(
            model_name="product",
            constraint=models.CheckConstraint(
                condition=models.Q(("stock__gte", 0)), name="stock_is_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="product",
            constraint=models.CheckConstraint(
                condition=models.Q(("price__gte", 0)), name="price_is_not_negative"
            ),
        ),
        migrations.AddIndex(
            model_name="saleline",
            index=models.Index(fields=["product", "day"], name="sale_by_product"),
        ),
        migrations.AddConstraint(
            model_name="saleline",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_saleline_rls"),
        ),
        migrations.AddConstraint(
            model_name="saleline",
            constraint=tenants.isolation.SameTenant(
                field="product", name="store_copilot_saleline_product_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="saleline",
            constraint=tenants.isolation.SameTenant(
                field="batch", name="store_copilot_saleline_batch_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="saleline",
            constraint=models.UniqueConstraint(
                fields=("tenant", "day", "fingerprint"), name="each_sale_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="stockmovement",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_stockmovement_rls"),
        ),
        migrations.AddConstraint(
            model_name="stockmovement",
            constraint=tenants.isolation.SameTenant(
                field="product", name="store_copilot_stockmovement_product_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="stockmovement",
            constraint=tenants.isolation.SameTenant(
                field="person", name="store_copilot_stockmovement_person_tenant"
            ),
        ),
    ]
