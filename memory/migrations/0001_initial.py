import uuid

import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0002_database_rules"),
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
                (
                    "layer",
                    models.CharField(
                        choices=[
                            ("semantic", "Semantic"),
                            ("episodic", "Episodic"),
                            ("working", "Working"),
                            ("procedural", "Procedural"),
                            ("prospective", "Prospective"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("fact", "Fact"),
                            ("entity", "Entity"),
                            ("summary", "Summary"),
                            ("episode", "Episode"),
                            ("note", "Note"),
                            ("skill", "Skill"),
                            ("reminder", "Reminder"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("stated", "Stated"),
                            ("edited", "Edited"),
                            ("extracted", "Extracted"),
                            ("derived", "Derived"),
                        ],
                        default="stated",
                        max_length=10,
                    ),
                ),
                ("content", models.TextField()),
                ("label", models.CharField(blank=True, max_length=100)),
                ("importance", models.FloatField(default=5)),
                ("metadata", models.JSONField(default=dict)),
                (
                    "hidden",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("forgotten", "Forgotten"),
                            ("archived", "Archived"),
                            ("inactive", "Inactive"),
                        ],
                        max_length=10,
                    ),
                ),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("valid_to", models.DateTimeField(null=True)),
                ("key", models.CharField(blank=True, max_length=200)),
                ("lineage", models.UUIDField(null=True)),
                ("fingerprint", models.UUIDField(null=True)),
                ("speaker", models.CharField(blank=True, max_length=200)),
                ("thread", models.CharField(blank=True, max_length=200)),
                ("position", models.PositiveIntegerField(null=True)),
                ("run_id", models.UUIDField(null=True)),
                ("tools", models.JSONField(default=list)),
                ("accesses", models.PositiveIntegerField(default=0)),
                ("spreading_accesses", models.PositiveIntegerField(default=0)),
                ("accessed_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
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
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("relation", models.CharField(max_length=60)),
                ("weight", models.FloatField(default=1)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("stated", "Stated"),
                            ("edited", "Edited"),
                            ("extracted", "Extracted"),
                            ("derived", "Derived"),
                        ],
                        default="stated",
                        max_length=10,
                    ),
                ),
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
                (
                    "fact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="asserted_links",
                        to="memory.memory",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_out",
                        to="memory.memory",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_in",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Embedding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                ("vector", pgvector.django.halfvec.HalfVectorField()),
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
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="embeddings",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "evidence",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uses",
                        to="memory.memory",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sources",
                        to="memory.memory",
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
            model_name="memory",
            index=models.Index(fields=["tenant", "layer", "occurred_at"], name="memory_by_time"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("thread", ""), _negated=True),
                fields=["tenant", "thread", "position"],
                name="memory_by_thread",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("lineage__isnull", False)),
                fields=["lineage"],
                name="memory_by_lineage",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("fingerprint__isnull", False)),
                fields=["fingerprint"],
                name="memory_by_fingerprint",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("run_id__isnull", False)),
                fields=["run_id"],
                name="memory_by_run_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=tenants.isolation.RowSecurity(name="memory_memory_rls"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=tenants.isolation.SameTenant(
                field="person", name="memory_memory_person_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("importance__range", (1, 10))), name="importance_from_1_to_10"
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=tenants.isolation.RowSecurity(name="memory_link_rls"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=tenants.isolation.SameTenant(
                field="person", name="memory_link_person_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=tenants.isolation.SameTenant(
                field="source", name="memory_link_source_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=tenants.isolation.SameTenant(
                field="target", name="memory_link_target_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=tenants.isolation.SameTenant(field="fact", name="memory_link_fact_tenant"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                fields=("source", "target", "relation", "fact", "person"),
                name="one_link",
                nulls_distinct=False,
            ),
        ),
        migrations.AddConstraint(
            model_name="embedding",
            constraint=tenants.isolation.RowSecurity(name="memory_embedding_rls"),
        ),
        migrations.AddConstraint(
            model_name="embedding",
            constraint=tenants.isolation.SameTenant(
                field="memory", name="memory_embedding_memory_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=tenants.isolation.RowSecurity(name="memory_source_rls"),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=tenants.isolation.SameTenant(
                field="memory", name="memory_source_memory_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=tenants.isolation.SameTenant(
                field="evidence", name="memory_source_evidence_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(fields=("memory", "evidence"), name="one_source"),
        ),
    ]
