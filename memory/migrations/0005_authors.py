import django.db.models.deletion
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0004_documents_for_customers"),
        ("tenants", "0005_forms_and_refusals"),
    ]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="link",
            field=models.CharField(blank=True, db_default="", max_length=200),
        ),
        migrations.AddField(
            model_name="link",
            name="author_id",
            field=models.UUIDField(null=True),
        ),
        migrations.AlterField(
            model_name="document",
            name="uploader",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="tenants.person",
            ),
        ),
        migrations.CreateModel(
            name="Author",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_first", models.BooleanField()),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="authors",
                        to="memory.memory",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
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
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_author_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_author_memory_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="person", name="memory_author_person_tenant"
                    ),
                    models.UniqueConstraint(
                        fields=("memory", "person"), name="one_author", nulls_distinct=False
                    ),
                ],
            },
        ),
    ]
