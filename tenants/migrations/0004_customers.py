from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0003_own_models_and_sandboxes"),
    ]

    operations = [
        migrations.AddField(
            model_name="person",
            name="is_staff",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="person",
            name="is_customer",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="apikey",
            name="role",
            field=models.CharField(
                choices=[
                    ("customer", "Customer"),
                    ("member", "Member"),
                    ("admin", "Admin"),
                    ("owner", "Owner"),
                ],
                max_length=10,
            ),
        ),
    ]
