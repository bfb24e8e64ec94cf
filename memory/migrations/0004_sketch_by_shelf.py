from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0003_index"),
        ("tenants", "0003_person_timezone"),
    ]

    operations = [
        migrations.AlterField(
            model_name="sketch",
            name="shelf",
            field=models.BigIntegerField(),
        ),
        migrations.AddIndex(
            model_name="sketch",
            index=models.Index(fields=["shelf", "id"], name="sketch_by_shelf"),
        ),
    ]
