from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_report_slices"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="for_customers",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
