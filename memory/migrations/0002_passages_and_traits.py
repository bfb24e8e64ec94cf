import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.utils import timezone

import tenants.isolation


def schedule_reindex(apps: Apps, schema_editor: object) -> None:
    """Neither table has row-level security."""
    job, now = apps.get_model("tenants", "Job"), timezone.now()
    job.objects.bulk_create(
        job(tenant_id=pk, kind="reindex", target=pk, due_at=now)
        for pk in apps.get_model("tenants", "Tenant").objects.values_list("pk", flat=True)
    )


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0001_initial"),
        ("tenants", "0002_jobs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Trait",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("owner", models.BigIntegerField()),
                ("rank", models.SmallIntegerField()),
                ("start", models.IntegerField()),
                ("end", models.IntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="embedding",
            name="passage",
            field=models.SmallIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="posting",
            name="passage",
            field=models.SmallIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="wording",
            name="end",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="wording",
            name="has_trait",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="wording",
            name="passage",
            field=models.SmallIntegerField(db_default=0),
        ),
        migrations.AddField(
            model_name="wording",
            name="personal",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddField(
            model_name="wording",
            name="start",
            field=models.IntegerField(db_default=0),
        ),
        migrations.AddIndex(
            model_name="wording",
            index=models.Index(
                condition=models.Q(("end", None)), fields=["tenant", "id"], name="wording_outdated"
            ),
        ),
        migrations.AddField(
            model_name="trait",
            name="memory",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.memory",
            ),
        ),
        migrations.AddField(
            model_name="trait",
            name="tenant",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tenants.tenant",
            ),
        ),
        migrations.AddIndex(
            model_name="trait",
            index=models.Index(fields=["owner", "rank", "id"], name="trait_by_owner"),
        ),
        migrations.AddConstraint(
            model_name="trait",
            constraint=tenants.isolation.RowSecurity(name="memory_trait_rls"),
        ),
        migrations.AddConstraint(
            model_name="trait",
            constraint=tenants.isolation.SameTenant(
                field="memory", name="memory_trait_memory_tenant"
            ),
        ),
        migrations.RunPython(schedule_reindex, migrations.RunPython.noop),
    ]
