from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0002_passages_and_traits"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="position",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="phaseresult",
            name="status",
            field=models.CharField(
                choices=[
                    ("running", "Running"),
                    ("ran", "Ran"),
                    ("skipped", "Skipped"),
                    ("failed", "Failed"),
                ],
                max_length=10,
            ),
        ),
    ]
