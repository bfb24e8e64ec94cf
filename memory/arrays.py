"""Many values in one statement. The driver would take longer to write them than Postgres to act."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db import connection, models

from tenants.scope import Scope


def array_text(values: Iterable[Any]) -> str:
    """An array of ids or numbers."""
    return "{" + ",".join(v.hex if isinstance(v, UUID) else str(v) for v in values) + "}"


def insert_rows(
    scope: Scope,
    model: type[models.Model],
    types: dict[str, str],
    rows: Sequence[tuple[Any, ...]],
    *,
    ignore_conflicts: bool = False,
) -> None:
    """`types` has each column's SQL type. Row-level security forbids COPY."""
    if not rows:
        return
    quoted = ("text", "halfvec")
    columns = [
        list(column) if kind in quoted else array_text(column)
        for kind, column in zip(types.values(), zip(*rows, strict=True), strict=True)
    ]
    arrays = ", ".join(f"%s::{kind}[]" for kind in types.values())
    ending = "ON CONFLICT DO NOTHING" if ignore_conflicts else ""
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {model._meta.db_table} (tenant_id, {', '.join(types)}) "
            f"SELECT %s, * FROM unnest({arrays}) {ending}",
            [scope.tenant_id, *columns],
        )
