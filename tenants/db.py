"""Postgres helpers beyond the ORM: advisory locks, raw queries, bulk inserts and bulk deletes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

from django.apps import apps
from django.contrib.postgres.expressions import ArraySubquery
from django.db import connection, models
from django.db.models import F, Func, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.functions import Cast

from tenants.errors import NotFound
from tenants.models import Job
from tenants.prepared import array_text, execute
from tenants.scope import Scope

Row = TypeVar("Row", bound=models.Model)


def advisory_lock(name: str) -> None:
    """Take the advisory lock of this name, and hold it until the transaction ends."""
    execute("SELECT pg_advisory_xact_lock(hashtextextended(%(name)s, 0))", name=name)


def first_or_not_found(rows: QuerySet[Row], message: str) -> Row:
    if (row := rows.first()) is None:
        raise NotFound(message)
    return row


def fetch(sql: str, **values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def insert_rows(
    scope: Scope,
    model: type[models.Model],
    types: dict[str, str],
    rows: Sequence[tuple[Any, ...]],
    *,
    ignore_conflicts: bool = False,
) -> None:
    """Bulk insert by `unnest`, since row-level security forbids COPY.

    `types` gives each column's SQL type.
    """
    if not rows:
        return
    quoted = ("text", "halfvec")
    columns = {
        name: list(column) if kind in quoted else array_text(column)
        for (name, kind), column in zip(types.items(), zip(*rows, strict=True), strict=True)
    }
    arrays = ", ".join(f"%({name})s::{kind}[]" for name, kind in types.items())
    ending = "ON CONFLICT DO NOTHING" if ignore_conflicts else ""
    execute(
        f"INSERT INTO {model._meta.db_table} (tenant_id, {', '.join(types)}) "
        f"SELECT %(tenant)s, * FROM unnest({arrays}) {ending}",
        tenant=scope.tenant_id,
        **columns,
    )


class Deletion:
    """Cascading deletes that run in Postgres, where Django's `delete` would load every row.

    Use it inside `scoped`.

    Attributes:
        deleted: The number of rows deleted, by table.
        detached: The number of rows whose foreign key was set to null, by table.
    """

    def __init__(self) -> None:
        self.deleted: Counter[str] = Counter()
        self.detached: Counter[str] = Counter()

    def delete(self, rows: QuerySet[Any]) -> None:
        """Dependants go first, so `rows` must not be selected by way of them."""
        if not rows.exists():
            return
        relation: Any
        for relation in get_candidate_relations_to_delete(rows.model._meta):
            name = relation.field.name
            dependants = relation.related_model._base_manager.filter(_in_array(name, rows))
            if relation.on_delete is models.CASCADE:
                self.delete(dependants)
            elif relation.on_delete is models.SET_NULL:
                self.detach(dependants, name)
        key = rows.model._meta.pk
        if isinstance(getattr(key, "target_field", key), models.UUIDField):
            self.delete(Job.objects.filter(target__in=rows.values("pk")))
        self._delete_admin_history(rows)
        self.deleted[rows.model._meta.db_table] += rows._raw_delete(rows.db)

    def detach(self, rows: QuerySet[Any], field: str) -> None:
        self.detached[rows.model._meta.db_table] += rows.update(**{field: None})

    def _delete_admin_history(self, rows: QuerySet[Any]) -> None:
        """Django's admin log stores each changed row's `str`, which may hold personal data."""
        if not apps.is_installed("django.contrib.admin"):
            return
        meta = rows.model._meta
        history = apps.get_model("admin", "LogEntry").objects.filter(
            content_type__app_label=meta.app_label,
            content_type__model=meta.model_name,
            object_id__in=rows.values_list(Cast("pk", models.TextField())),
        )
        self.deleted[history.model._meta.db_table] += history.delete()[0]


def _in_array(field: str, rows: QuerySet[Any]) -> Func:
    # An array makes Postgres probe the key's index, whatever its statistics say of a join.
    return Func(
        F(field),
        ArraySubquery(rows.order_by().values("pk")),
        template="%(expressions)s)",
        arg_joiner=" = ANY(",
        output_field=models.BooleanField(),
    )
