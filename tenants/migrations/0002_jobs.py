from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tenants", "0001_initial")]

    operations = [
        migrations.RenameModel("DueWork", "Job"),
        migrations.AddField("job", "lease", models.UUIDField(null=True)),
        migrations.AddField(
            "job", "failures", models.PositiveIntegerField(db_default=0, default=0)
        ),
        migrations.AddIndex(
            "job",
            models.Index(
                condition=models.Q(("lease", None), _negated=True),
                fields=["lease"],
                name="job_by_lease",
            ),
        ),
    ]
