"""A run's dedicated database connection, and a preview's table copies."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import deepcopy
from uuid import UUID

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.postgresql.base import DatabaseWrapper
from django.db.models import Model

from memory.models import Action, Change, Hidden, PhaseResult, Report
from tenants.models import AuditEntry, Job
from tenants.scope import Scope, ScopeError, scoped


class _Session(DatabaseWrapper):
    pool = None

    def close(self) -> None:
        """It stays open between scopes, and is not opened again if it breaks."""


@contextmanager
def dedicated_session() -> Iterator[None]:
    """Send this thread's queries over a connection outside the pool."""
    pooled = connections[DEFAULT_DB_ALIAS]
    if pooled.in_atomic_block:
        raise ScopeError("Consolidation commits as it goes, so it cannot run in a transaction.")
    settings = deepcopy(pooled.settings_dict)
    settings["OPTIONS"].pop("pool", None)
    session = connections[DEFAULT_DB_ALIAS] = _Session(settings)
    try:
        with session.cursor() as cursor:
            cursor.execute("SET jit = off")
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = pooled
        if session.connection:
            session.connection.close()


def shadow_tables(scope: Scope) -> None:
    """Hide memory's tables from this session, behind temporary copies of the tenant's rows."""
    reports = (Report, PhaseResult, Change)
    emptied: list[type[Model]] = [AuditEntry, Job]
    copied = [m for m in apps.get_app_config("memory").get_models() if m not in reports]
    with connection.cursor() as cursor:
        schema = _schema()
        for model in copied + emptied:
            _shadow(schema, model)
        # All are copied as of one moment, which holds up no writer.
        cursor.execute("SET default_transaction_isolation = 'repeatable read'")
        with scoped(scope):
            for table in (model._meta.db_table for model in copied):
                cursor.execute(
                    f"INSERT INTO pg_temp.{table} "
                    f"SELECT * FROM {schema}.{table} WHERE tenant_id = %s",
                    [scope.tenant_id],
                )
                cursor.execute(f"ANALYZE pg_temp.{table}")
        cursor.execute("RESET default_transaction_isolation")


def forgotten_since_copied(report: Report, entries: Collection[Change]) -> set[UUID]:
    """Their memories that are neither in the real table nor made by the preview."""
    ids = {pk for e in entries for pk in (e.memory_id, e.other_id, *(e.rests_on or ())) if pk}
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id FROM {_schema()}.memory_memory WHERE id = ANY(%s) AND hidden <> %s",
            [list(ids), Hidden.FORGOTTEN.value],
        )
        missing = ids - {pk for (pk,) in cursor.fetchall()}
    made = Change.objects.filter(report=report, action=Action.CREATE, memory_id__in=missing)
    return missing - set(made.values_list("memory_id", flat=True))


def _schema() -> str:
    with connection.cursor() as cursor:
        cursor.execute("SELECT quote_ident(current_schema())")
        return str(cursor.fetchone()[0])


def _shadow(schema: str, model: type[Model]) -> None:
    table, key = model._meta.db_table, model._meta.pk.column
    with connection.cursor() as cursor:
        cursor.execute(
            f"CREATE TEMPORARY TABLE {table} "
            f"(LIKE {schema}.{table} INCLUDING ALL EXCLUDING IDENTITY)"
        )
        # Recall keeps sketches by id in this process, so a copy must not reuse a real row's id.
        cursor.execute("SELECT pg_get_serial_sequence(%s, %s)", [f"{schema}.{table}", key])
        if sequence := cursor.fetchone()[0]:
            cursor.execute(
                f"ALTER TABLE pg_temp.{table} ALTER {key} SET DEFAULT nextval(%s)", [sequence]
            )
