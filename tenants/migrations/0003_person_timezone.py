from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0002_database_rules"),
    ]

    operations = [
        migrations.AddField(
            model_name="person",
            name="timezone",
            field=models.CharField(blank=True, max_length=64),
        ),
    ]
