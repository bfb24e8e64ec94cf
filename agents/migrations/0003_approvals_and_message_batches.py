import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_evaluations_and_ratings"),
        ("tenants", "0004_customers"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="is_decision",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="run",
            name="role",
            field=models.CharField(
                blank=True,
                choices=[
                    ("customer", "Customer"),
                    ("member", "Member"),
                    ("admin", "Admin"),
                    ("owner", "Owner"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.UUIDField(editable=False, primary_key=True, serialize=False)),
                ("request", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("approved", "Approved"),
                            ("declined", "Declined"),
                            ("expired", "Expired"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("decider_id", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="approvals",
                        to="agents.run",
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
                    models.Index(
                        fields=["tenant", "status", "created_at"], name="approval_by_status"
                    )
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="agents_approval_rls"),
                    tenants.isolation.SameTenant(field="run", name="agents_approval_run_tenant"),
                ],
            },
        ),
        migrations.CreateModel(
            name="MessageBatch",
            fields=[
                ("id", models.UUIDField(editable=False, primary_key=True, serialize=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("episodes", models.JSONField(default=list)),
                ("unread", models.JSONField(default=list)),
                ("added", models.JSONField(default=list)),
                ("superseded", models.JSONField(default=list)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "person",
                    models.ForeignKey(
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
                "verbose_name_plural": "message batches",
                "indexes": [models.Index(fields=["tenant", "created_at"], name="batch_by_time")],
                "constraints": [
                    tenants.isolation.RowSecurity(name="agents_messagebatch_rls"),
                    tenants.isolation.SameTenant(
                        field="person", name="agents_messagebatch_person_tenant"
                    ),
                ],
            },
        ),
    ]
