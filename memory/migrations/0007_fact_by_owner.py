from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0006_reports"),
        ("tenants", "0003_person_timezone"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("kind", "fact")),
                fields=["tenant", "person", "occurred_at", "sequence"],
                name="fact_by_owner_and_time",
            ),
        ),
    ]
