from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
        ("tenants", "0005_budget"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="deadline",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="max_tokens",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="reserved_usd",
            field=models.DecimalField(decimal_places=10, max_digits=18, null=True),
        ),
        migrations.AlterField(
            model_name="modelcall",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("started", "Started"),
                    ("completed", "Completed"),
                    ("failed", "Failed"),
                    ("stopped", "Stopped"),
                    ("lost", "Lost"),
                ],
                default="started",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="modelcall",
            index=models.Index(
                condition=models.Q(("outcome", "started")),
                fields=["tenant"],
                name="model_call_open",
            ),
        ),
    ]
