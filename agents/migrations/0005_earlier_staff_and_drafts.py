from typing import Any

from django.apps.registry import Apps
from django.db import migrations

RETIRE_DRAFTS = """
    UPDATE agents_playbook AS draft SET status = 'retired' FROM agents_playbook AS later
    WHERE draft.status = 'draft' AND later.status = 'approved'
        AND later.slug = draft.slug AND later.version > draft.version
"""
MARK_STAFF = """
    UPDATE tenants_person SET is_staff = true WHERE NOT is_customer AND id IN (
        SELECT person_id FROM agents_conversation
    )
"""


def migrate(apps: Apps, schema_editor: Any) -> None:
    """A draft of a playbook ends with a later one's approval. Whoever has chatted was staff."""
    with schema_editor.connection.cursor() as cursor:
        for tenant_id in apps.get_model("tenants", "Tenant").objects.values_list("pk", flat=True):
            cursor.execute("SELECT set_config('symfonic.tenant', %s, true)", [str(tenant_id)])
            cursor.execute(RETIRE_DRAFTS)
            cursor.execute(MARK_STAFF)
        cursor.execute("SELECT set_config('symfonic.tenant', '', true)")


class Migration(migrations.Migration):
    dependencies = [("agents", "0004_call_prefixes"), ("tenants", "0004_customers")]

    operations = [migrations.RunPython(migrate, migrations.RunPython.noop)]
