import django.db.models.deletion
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0004_invitations"),
    ]

    operations = [
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("daily_usd", models.DecimalField(decimal_places=6, max_digits=15, null=True)),
                ("monthly_usd", models.DecimalField(decimal_places=6, max_digits=15, null=True)),
                ("daily_warned", models.DateField(null=True)),
                ("monthly_warned", models.DateField(null=True)),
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
                    tenants.isolation.RowSecurity(name="tenants_budget_rls"),
                    models.UniqueConstraint(fields=("tenant",), name="one_budget"),
                ],
            },
        ),
    ]
