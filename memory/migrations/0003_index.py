import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models

import memory.models.index
import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0002_delivery_schedule_skillversion"),
        ("tenants", "0003_person_timezone"),
    ]

    operations = [
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("term", models.BigIntegerField()),
                ("count", models.SmallIntegerField()),
                ("length", models.SmallIntegerField()),
                ("asked", models.BooleanField()),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["term", "id"], name="posting_by_term")],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_posting_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_posting_memory_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Sketch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("shelf", models.BigIntegerField(db_index=True)),
                ("bits", memory.models.index.Bits()),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_sketch_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_sketch_memory_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pool", models.CharField(max_length=12)),
                ("digest", models.BigIntegerField()),
                ("length", models.SmallIntegerField()),
                ("asking", models.FloatField()),
                ("has_time", models.BooleanField()),
                (
                    "names",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), size=None
                    ),
                ),
                (
                    "told",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.IntegerField(), size=None
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_wording_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_wording_memory_tenant"
                    ),
                ],
            },
        ),
    ]
