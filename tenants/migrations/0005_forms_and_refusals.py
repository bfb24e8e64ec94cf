import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import tenants.isolation


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0004_customers"),
    ]

    operations = [
        migrations.AddIndex("auditentry", models.Index(fields=["target"], name="audit_by_target")),
        migrations.AddField(
            model_name="budget",
            name="refusing_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="FormSubmission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("location", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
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
                    tenants.isolation.RowSecurity(name="tenants_formsubmission_rls"),
                    models.UniqueConstraint(
                        fields=("tenant", "digest"), name="one_form_submission"
                    ),
                ],
            },
        ),
    ]
