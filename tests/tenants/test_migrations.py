"""Migrations are only ever added to, so each must mean for ever what it means today."""

import re
from io import StringIO
from pathlib import Path

from django.core.management import call_command
from django.db import connection

from memory.models import Source

ROOT = Path(__file__).parents[2]
APPS = "agents|memory|store_copilot|symfonic_site|tenants"


def test_the_migrations_match_the_models(database):
    output = StringIO()
    call_command("makemigrations", dry_run=True, interactive=False, stdout=output)
    assert output.getvalue() == "No changes detected\n"


def test_migrations_import_only_the_code_that_is_kept_still_for_them():
    source = "".join(path.read_text() for path in ROOT.glob("*/migrations/*.py"))
    imported = re.findall(rf"^\s*(?:import|from) ((?:{APPS})\b\S*)", source, re.MULTILINE)
    assert set(imported) == {"tenants.isolation", "memory.models.index"}


def test_the_isolation_rules_write_the_sql_that_migrated_databases_hold(database):
    editor = connection.schema_editor()
    security, same_tenant, *_ = (
        rule.create_sql(Source, editor) for rule in Source._meta.constraints
    )
    assert str(security) == (
        'ALTER TABLE "memory_source" ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; '
        'CREATE POLICY "memory_source_rls" ON "memory_source" USING (tenant_id = '
        "(SELECT nullif(current_setting('symfonic.tenant', true), '')::uuid))"
    )
    assert str(same_tenant) == (
        'CREATE UNIQUE INDEX IF NOT EXISTS "memory_memory_id_tenant" '
        'ON "memory_memory" ("id", tenant_id); '
        'ALTER TABLE "memory_source" ADD CONSTRAINT "memory_source_memory_tenant" '
        'FOREIGN KEY ("memory_id", tenant_id) REFERENCES "memory_memory" ("id", tenant_id) '
        "DEFERRABLE INITIALLY DEFERRED"
    )
