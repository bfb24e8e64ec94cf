from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_approvals_and_message_batches"),
    ]

    operations = [
        migrations.AddField(
            model_name="modelcall",
            name="message_words",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="prefix",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
    ]
