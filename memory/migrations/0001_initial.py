import uuid

import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("layer", models.CharField(choices=[("episodic", "Episodic")], max_length=12)),
                ("content", models.TextField()),
                ("speaker", models.CharField(blank=True, max_length=200)),
                ("thread", models.CharField(blank=True, max_length=200)),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("metadata", models.JSONField(default=dict)),
                ("embedding", pgvector.django.halfvec.HalfVectorField(null=True)),
                ("embedding_model", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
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
                "verbose_name_plural": "memories",
                "indexes": [models.Index(fields=["tenant", "thread"], name="memory_by_thread")],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_memory_rls"),
                    tenants.isolation.SameTenant(
                        field="person", name="memory_memory_person_tenant"
                    ),
                ],
            },
        ),
    ]
