from typing import Any

from django.apps.registry import Apps
from django.db import migrations

ADD_AUTHORS = """
    INSERT INTO memory_author (tenant_id, memory_id, person_id, is_first)
    SELECT memory.tenant_id, memory.id, person.id, true
    FROM memory_memory AS memory
    JOIN tenants_auditentry AS entry ON entry.target = memory.id::text
    JOIN tenants_person AS person ON entry.actor = 'person:' || person.pseudonym
    WHERE entry.action IN ('memory.created', 'admin.skill_edited')
        AND memory.person_id IS NULL AND memory.origin IN ('stated', 'edited')
        AND memory.key NOT IN ('shop name', 'shop place', 'shop sells')
    ON CONFLICT DO NOTHING
"""
ADD_LINK_AUTHORS = """
    UPDATE memory_link AS link SET author_id = person.id
    FROM tenants_auditentry AS entry
    JOIN tenants_person AS person ON entry.actor = 'person:' || person.pseudonym
    WHERE entry.action = 'link.created' AND entry.target = link.id::text
        AND link.person_id IS NULL AND link.fact_id IS NULL AND link.origin = 'stated'
"""
RETIRE_DRAFTS = """
    UPDATE memory_skillversion AS draft SET status = 'retired' FROM memory_skillversion AS later
    WHERE draft.status = 'draft' AND later.status = 'approved'
        AND later.family = draft.family AND later.version > draft.version
"""


def migrate(apps: Apps, schema_editor: Any) -> None:
    """The audit log says who wrote each shared thing. A draft ends with a later one's approval."""
    with schema_editor.connection.cursor() as cursor:
        for tenant_id in apps.get_model("tenants", "Tenant").objects.values_list("pk", flat=True):
            cursor.execute("SELECT set_config('symfonic.tenant', %s, true)", [str(tenant_id)])
            for statement in (ADD_AUTHORS, ADD_LINK_AUTHORS, RETIRE_DRAFTS):
                cursor.execute(statement)
        cursor.execute("SELECT set_config('symfonic.tenant', '', true)")


class Migration(migrations.Migration):
    dependencies = [("memory", "0005_authors")]

    operations = [migrations.RunPython(migrate, migrations.RunPython.noop)]
