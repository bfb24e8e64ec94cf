import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_memory_sequence"),
        ("tenants", "0003_person_timezone"),
    ]

    operations = [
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
            ],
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
            ],
            options={
                "ordering": ["id"],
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
            ],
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
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="counted_accesses",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="memory",
            name="counted_spreading_accesses",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="memory",
            name="decayed_to",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="sequence",
            field=models.BigIntegerField(
                db_default=models.Func(models.Value("memory_sequence"), function="nextval"),
                editable=False,
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["tenant", "sequence"], name="memory_by_sequence"),
        ),
        migrations.AddField(
            model_name="change",
            name="person",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="tenants.person",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddField(
            model_name="phaseresult",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddField(
            model_name="report",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddField(
            model_name="phaseresult",
            name="report",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="phases",
                to="memory.report",
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="report",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="journal",
                to="memory.report",
            ),
        ),
        migrations.AddField(
            model_name="watermark",
            name="tenant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=tenants.isolation.RowSecurity(name="memory_report_rls"),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(
                fields=("tenant", "number"), name="one_report_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="report",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("queued", "running"))),
                fields=("tenant",),
                name="one_consolidation_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="phaseresult",
            constraint=tenants.isolation.RowSecurity(name="memory_phaseresult_rls"),
        ),
        migrations.AddConstraint(
            model_name="phaseresult",
            constraint=tenants.isolation.SameTenant(
                field="report", name="memory_phaseresult_report_tenant"
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["report", "id"], name="change_by_report"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(
                condition=models.Q(("rests_on__isnull", False)),
                fields=["tenant"],
                name="change_resting",
            ),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=tenants.isolation.RowSecurity(name="memory_change_rls"),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=tenants.isolation.SameTenant(
                field="report", name="memory_change_report_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="change",
            constraint=tenants.isolation.SameTenant(
                field="person", name="memory_change_person_tenant"
            ),
        ),
        migrations.AddConstraint(
            model_name="watermark",
            constraint=tenants.isolation.RowSecurity(name="memory_watermark_rls"),
        ),
        migrations.AddConstraint(
            model_name="watermark",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_watermark"),
        ),
    ]
