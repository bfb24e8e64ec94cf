from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("store_copilot", "0003_purchase_orders"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="connection",
            name="attempt",
        ),
        migrations.RemoveField(
            model_name="importjob",
            name="claim",
        ),
        migrations.RemoveField(
            model_name="importjob",
            name="losses",
        ),
    ]
