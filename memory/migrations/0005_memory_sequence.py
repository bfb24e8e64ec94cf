from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_sketch_by_shelf")]

    operations = [
        migrations.RunSQL("CREATE SEQUENCE memory_sequence", "DROP SEQUENCE memory_sequence"),
    ]
