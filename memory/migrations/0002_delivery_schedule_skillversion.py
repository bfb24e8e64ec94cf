import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0001_initial"),
        ("tenants", "0003_person_timezone"),
    ]

    operations = [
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
                    "reminder",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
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
                "verbose_name_plural": "deliveries",
                "indexes": [models.Index(fields=["reminder"], name="delivery_by_reminder")],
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
                    models.Index(fields=["tenant", "status", "on_event"], name="schedule_by_event")
                ],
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
                (
                    "reviewed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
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
                "indexes": [
                    models.Index(fields=["tenant", "signature"], name="skill_by_signature")
                ],
                "constraints": [
                    tenants.isolation.RowSecurity(name="memory_skillversion_rls"),
                    tenants.isolation.SameTenant(
                        field="memory", name="memory_skillversion_memory_tenant"
                    ),
                    tenants.isolation.SameTenant(
                        field="reviewed_by", name="memory_skillversion_reviewed_by_tenant"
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
    ]
