"""The tables, and the row-level security that keeps tenants apart in them."""

from collections.abc import Iterator

from django.apps import apps

from symfonic_site.database.setup import (
    ROLE_BYPASSES_SECURITY,
    direct_connection,
    pending_migrations,
)
from symfonic_site.doctor.findings import Result
from tenants.isolation import TENANT_SETTING
from tenants.models import TenantModel

# The condition that `RowSecurity` writes, as Postgres gives it back.
_POLICY_CONDITION = (
    f"(tenant_id = ( SELECT (NULLIF(current_setting('{TENANT_SETTING}'::text, true), ''::text))"
    '::uuid AS "nullif"))'
)
# Permissive policies add up, so one more is enough to open a table.
_ROW_SECURITY_SQL = """
    SELECT relname, relrowsecurity AND relforcerowsecurity,
        coalesce(bool_or(is_ours), false),
        array_agg(polname::text) FILTER (WHERE NOT is_ours)
    FROM pg_class LEFT JOIN (
        SELECT polrelid, polname, coalesce(pg_get_expr(polqual, polrelid) = %(condition)s, false)
            AND coalesce(pg_get_expr(polwithcheck, polrelid) = %(condition)s, true) AS is_ours
        FROM pg_policy WHERE polpermissive
    ) policies ON polrelid = pg_class.oid
    WHERE relname = ANY(%(tables)s) AND pg_table_is_visible(pg_class.oid)
    GROUP BY 1, 2 ORDER BY 1
"""


def inspect_migrations() -> Iterator[Result]:
    if pending := pending_migrations():
        message = f"Not yet applied: {len(pending)}, starting with {pending[0]}."
        yield Result("failed", message, "Run `migrate`.")
    else:
        yield Result("ok", "Every migration is applied.")


def row_security() -> Iterator[Result]:
    tables = {model._meta.db_table for model in apps.get_models() if issubclass(model, TenantModel)}
    with direct_connection() as direct:
        bypasses = direct.execute(ROLE_BYPASSES_SECURITY).fetchone()
        rows = direct.execute(
            _ROW_SECURITY_SQL, {"condition": _POLICY_CONDITION, "tables": [*tables]}
        ).fetchall()
    if bypasses:
        fix = "Give DATABASE_URL an ordinary role, which is no superuser and lacks BYPASSRLS."
        yield Result("failed", "The database role bypasses row-level security.", fix)
    else:
        yield Result("ok", "The database role cannot bypass row-level security.")
    faults = [fault for row in rows for fault in _table_faults(*row)]
    yield from faults
    if absent := tables - {row[0] for row in rows}:
        message = f"Tenant tables that do not exist yet: {len(absent)} of {len(tables)}."
        yield Result("not_inspected", message, "Run `migrate`.")
    elif not faults:
        yield Result("ok", f"It is forced on all {len(tables)} tenant tables.")


def _table_faults(
    table: str, forced: bool, has_policy: bool, other_policies: list[str] | None
) -> Iterator[Result]:
    if not forced:
        statement = f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
        yield Result("failed", f"It is not forced on {table}.", f"Run `{statement}`.")
    for policy in other_policies or ():
        message = f"The policy {policy} on {table} may admit other tenants' rows."
        yield Result("failed", message, f'Run `DROP POLICY "{policy}" ON {table}`.')
    if not has_policy:
        fix = (
            "If its model lacks `constraints = isolated()`, add that and migrate. Otherwise run "
            f"`CREATE POLICY {table}_rls ON {table} USING {_POLICY_CONDITION}`."
        )
        yield Result("failed", f"{table} lacks the tenant policy.", fix)
