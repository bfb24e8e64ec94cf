import uuid
from decimal import Decimal

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("store_copilot", "0002_export_days"),
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="product",
            name="case_size",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.CreateModel(
            name="PurchaseOrder",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("supplier", models.CharField(blank=True, max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("received", "Received"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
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
            name="PurchaseLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("quantity", models.DecimalField(decimal_places=3, max_digits=14)),
                (
                    "received",
                    models.DecimalField(decimal_places=3, default=Decimal("0"), max_digits=14),
                ),
                ("unit_cost", models.DecimalField(decimal_places=4, max_digits=14, null=True)),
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
                (
                    "order",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="lines",
                        to="store_copilot.purchaseorder",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="purchaseorder",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_purchaseorder_rls"),
        ),
        migrations.AddConstraint(
            model_name="purchaseorder",
            constraint=models.UniqueConstraint(
                fields=("tenant", "number"), name="one_order_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="purchaseline",
            constraint=tenants.isolation.RowSecurity(name="store_copilot_purchaseline_rls"),
        ),
        migrations.AddConstraint(
            model_name="purchaseline",
            constraint=tenants.isolation.SameTenant(
                field="order", name="store_copilot_purchaseline_order_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="purchaseline",
            constraint=tenants.isolation.SameTenant(
                field="product", name="store_copilot_purchaseline_product_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="purchaseline",
            constraint=models.UniqueConstraint(
                fields=("order", "product"), name="one_line_per_product"
            ),
        ),
        migrations.AddConstraint(
            model_name="purchaseline",
            constraint=models.CheckConstraint(
                condition=models.Q(("quantity__gt", 0)), name="something_is_ordered"
            ),
        ),
    ]
