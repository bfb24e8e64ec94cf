import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.halfvec
from django.db import migrations, models

import memory.models.index
import tenants.isolation


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.RunSQL("CREATE SEQUENCE memory_sequence", "DROP SEQUENCE memory_sequence"),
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
                    "sequence",
                    models.BigIntegerField(
                        db_default=models.Func(models.Value("memory_sequence"), function="nextval"),
                        editable=False,
                    ),
                ),
                ("counted_accesses", models.PositiveIntegerField(db_default=0, default=0)),
                (
                    "counted_spreading_accesses",
                    models.PositiveIntegerField(db_default=0, default=0),
                ),
                ("decayed_to", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name_plural": "memories",
                "indexes": [
                    models.Index(
                        condition=models.Q(("lineage__isnull", False)),
                        fields=["lineage"],
                        name="memory_by_lineage",
                    ),
                    models.Index(
                        condition=models.Q(("fingerprint__isnull", False)),
                        fields=["fingerprint"],
                        name="memory_by_fingerprint",
                    ),
                    models.Index(
                        condition=models.Q(("run_id__isnull", False)),
                        fields=["run_id"],
                        name="memory_by_run_id",
                    ),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_memory_rls"),
                    models.CheckConstraint(
                        condition=models.Q(("importance__range", (1, 10))),
                        name="importance_from_1_to_10",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("title", models.CharField(max_length=200)),
                (
                    "format",
                    models.CharField(
                        choices=[("text", "Text"), ("markdown", "Markdown"), ("pdf", "PDF")],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField()),
                ("digest", models.CharField(max_length=64)),
                ("pages", models.PositiveIntegerField(null=True)),
                ("blank_pages", models.PositiveIntegerField(default=0)),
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
                    "uploader",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="tenants.person",
                    ),
                ),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_document_rls"),
                    tenants.isolation.SameTenant(
                        field="uploader", name="memory_document_uploader_tenant"
                    ),
                    models.UniqueConstraint(
                        fields=("tenant", "digest"), name="one_document_per_text"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="schedule",
                        serialize=False,
                        to="memory.memory",
                    ),
                ),
                ("due_at", models.DateTimeField(null=True)),
                ("local_start", models.CharField(blank=True, max_length=19)),
                ("timezone", models.CharField(max_length=64)),
                ("repeat", models.CharField(blank=True, max_length=300)),
                ("on_event", models.CharField(blank=True, max_length=100)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("next_due_at", models.DateTimeField(null=True)),
                ("fired_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_schedule_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_schedule_memory_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="SkillVersion",
            fields=[
                (
                    "memory",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="skill",
                        serialize=False,
                        to="memory.memory",
                    ),
                ),
                ("family", models.UUIDField()),
                ("version", models.PositiveIntegerField(default=1)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("description", models.TextField()),
                ("steps", models.JSONField(default=list)),
                ("tools", models.JSONField(default=list)),
                ("first_tool", models.CharField(blank=True, max_length=128)),
                ("preconditions", models.JSONField(default=list)),
                ("signature", models.UUIDField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("approved", "Approved"),
                            ("rejected", "Rejected"),
                            ("retired", "Retired"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("reviewed_at", models.DateTimeField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("uses", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_skillversion_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_skillversion_memory_tenant"
                    ),
                    models.UniqueConstraint(
                        fields=("family", "version"), name="one_skill_per_version"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("status", "approved")),
                        fields=("family",),
                        name="one_approved_version",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="memory",
            name="document",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.document",
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="person",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="tenants.person",
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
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
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_link_rls"),
                    tenants.isolation.SameTenant(field="person", name="memory_link_person_tenant"),
                    tenants.isolation.SameTenant(field="source", name="memory_link_source_tenant"),
                    tenants.isolation.SameTenant(field="target", name="memory_link_target_tenant"),
                    tenants.isolation.SameTenant(field="fact", name="memory_link_fact_tenant"),
                    models.UniqueConstraint(
                        fields=("source", "target", "relation", "fact", "person"),
                        name="one_link",
                        nulls_distinct=False,
                    ),
                ],
            },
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
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_embedding_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_embedding_memory_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("due_at", models.DateTimeField()),
                ("event", models.CharField(blank=True, max_length=100)),
                ("report", models.TextField(blank=True)),
                ("late", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("read_at", models.DateTimeField(null=True)),
                ("emailed_at", models.DateTimeField(null=True)),
                ("email_attempts", models.PositiveSmallIntegerField(default=0)),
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
                    "reminder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(fields=["reminder"], name="delivery_by_reminder"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_delivery_rls"),
                    tenants.isolation.SameTenant(
                        field="reminder", name="memory_delivery_reminder_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="person", name="memory_delivery_person_tenant"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("event", "")),
                        fields=("reminder", "person", "due_at"),
                        name="one_delivery_per_occurrence",
                        nulls_distinct=False,
                    ),
                ],
            },
        ),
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
                "indexes": [
                    models.Index(fields=["term", "id"], name="posting_by_term"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_posting_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_posting_memory_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("partial", "Partial"),
                            ("interrupted", "Interrupted"),
                            ("undone", "Undone"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("requested", "Requested"),
                            ("nightly", "Nightly"),
                            ("turns", "Turns"),
                        ],
                        default="requested",
                        max_length=10,
                    ),
                ),
                ("quick", models.BooleanField(default=False)),
                ("dry_run", models.BooleanField(default=False)),
                ("changes", models.PositiveIntegerField(default=0)),
                (
                    "cost_usd",
                    models.DecimalField(decimal_places=10, default=0, max_digits=18, null=True),
                ),
                ("watermarks", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                ("undone_at", models.DateTimeField(null=True)),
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
                    tenants.isolation.RowSecurity(name="memory_report_rls"),
                    models.UniqueConstraint(
                        fields=("tenant", "number"), name="one_report_per_number"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ("queued", "running"))),
                        fields=("tenant",),
                        name="one_consolidation_at_a_time",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PhaseResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40)),
                (
                    "status",
                    models.CharField(
                        choices=[("ran", "Ran"), ("skipped", "Skipped"), ("failed", "Failed")],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("changes", models.PositiveIntegerField(default=0)),
                ("stale", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(default=0)),
                ("model_calls", models.PositiveIntegerField(default=0)),
                (
                    "cost_usd",
                    models.DecimalField(decimal_places=10, default=0, max_digits=18, null=True),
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
                    "report",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="phases",
                        to="memory.report",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_phaseresult_rls"),
                    tenants.isolation.SameTenant(
                        field="report", name="memory_phaseresult_report_tenant"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("phase", models.CharField(max_length=40)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("create", "Create"),
                            ("update", "Update"),
                            ("link", "Link"),
                            ("source", "Source"),
                            ("drop", "Drop"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.CharField(max_length=200)),
                ("memory_id", models.UUIDField(db_index=True)),
                ("other_id", models.UUIDField(db_index=True, null=True)),
                ("before", models.JSONField(default=dict)),
                ("after", models.JSONField(default=dict)),
                (
                    "rests_on",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.UUIDField(), null=True, size=None
                    ),
                ),
                ("seal", models.UUIDField(null=True)),
                ("refused", models.BooleanField(default=False)),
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
                    "report",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="journal",
                        to="memory.report",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["report", "id"], name="change_by_report"),
                    models.Index(
                        condition=models.Q(("rests_on__isnull", False)),
                        fields=["tenant"],
                        name="change_resting",
                    ),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_change_rls"),
                    tenants.isolation.SameTenant(
                        field="report", name="memory_change_report_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="person", name="memory_change_person_tenant"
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
                ("shelf", models.BigIntegerField()),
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
                "indexes": [
                    models.Index(fields=["shelf", "id"], name="sketch_by_shelf"),
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_sketch_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_sketch_memory_tenant"
                    ),
                ],
            },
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
            options={
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_source_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_source_memory_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="evidence", name="memory_source_evidence_tenant"
                    ),
                    models.UniqueConstraint(fields=("memory", "evidence"), name="one_source"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Watermark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("sequence", models.BigIntegerField()),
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
                    tenants.isolation.RowSecurity(name="memory_watermark_rls"),
                    models.UniqueConstraint(fields=("tenant", "name"), name="one_watermark"),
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
        migrations.AddField(
            model_name="schedule",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddField(
            model_name="skillversion",
            name="reviewed_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="tenants.person",
            ),
        ),
        migrations.AddField(
            model_name="skillversion",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["tenant", "layer", "occurred_at"], name="memory_by_time"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["tenant", "sequence"], name="memory_by_sequence"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("kind", "fact")),
                fields=["tenant", "person", "occurred_at", "sequence"],
                name="fact_by_owner_and_time",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("thread", ""), _negated=True),
                fields=["tenant", "thread", "position"],
                name="memory_by_thread",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=tenants.isolation.SameTenant(
                field="person", name="memory_memory_person_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=tenants.isolation.SameTenant(
                field="document", name="memory_memory_document_tenant"
            ),
        ),
        migrations.AddIndex(
            model_name="schedule",
            index=models.Index(fields=["tenant", "status", "on_event"], name="schedule_by_event"),
        ),
        migrations.AddIndex(
            model_name="skillversion",
            index=models.Index(fields=["tenant", "signature"], name="skill_by_signature"),
        ),
        migrations.AddConstraint(
            model_name="skillversion",
            constraint=tenants.isolation.SameTenant(
                field="reviewed_by", name="memory_skillversion_reviewed_by_tenant"
            ),
        ),
    ]
