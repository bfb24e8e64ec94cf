"""Prepared statements, for the queries that every turn makes.

Django takes several times as long to build a query as Postgres takes to run it, and Postgres as
long again to plan it. Here a process builds each once, and a connection plans it once.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache, wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar
from uuid import UUID, uuid4

import psycopg
from django.db import connection, connections
from django.db.models import BooleanField, F, Func, Model, QuerySet, Value
from django.utils import timezone
from psycopg.postgres import types as builtins
from psycopg.pq import Format

from tenants.scope import Scope

P = ParamSpec("P")
Row = TypeVar("Row")

MAX_SINGLE_INSERTS = 8

# Django's own is written in Python.
_QUICK_TIME_LOADER: Any = psycopg.adapters.get_loader(builtins["timestamptz"].oid, Format.TEXT)

_markers = count(2_000_000_000)


def array_text(values: Iterable[Any]) -> str:
    """A Postgres array literal of UUIDs or numbers."""
    return "{" + ",".join(v.hex if isinstance(v, UUID) else str(v) for v in values) + "}"


def is_any(field: str, ids: Iterable[UUID | str]) -> Func:
    """As `field__in`, with one parameter however many ids there are."""
    return Func(
        F(field),
        Value(array_text(ids)),
        template="%(expressions)s::uuid[])",
        arg_joiner=" = ANY(",
        output_field=BooleanField(),
    )


class _PreparingCursor(psycopg.Cursor[Any]):
    def execute(self, query: Any, params: Any = None, **_: Any) -> Any:
        return super().execute(query, params, prepare=True)


def execute(sql: str, **values: Any) -> list[tuple[Any, ...]]:
    """Run a statement whose text never varies, and give its rows, if it has any."""
    database: Any = connections["default"]
    database.ensure_connection()
    with database.wrap_database_errors:
        raw = _PreparingCursor(database.connection)
    raw.adapters.register_loader("timestamptz", _QUICK_TIME_LOADER)
    with database.make_cursor(raw) as cursor:
        cursor.execute(sql, values)
        return raw.fetchall() if raw.rownumber is not None else []


def insert(rows: Sequence[Model]) -> None:
    """As `bulk_create`, and quicker for a few rows. It fills in what the database generates."""
    if len(rows) > MAX_SINGLE_INSERTS:
        type(rows[0])._base_manager.bulk_create(rows, batch_size=2000)
        return
    for row in rows:
        sql, given, generated = _insert_statement(type(row), row.pk is None)
        values = {x.attname: x.get_db_prep_save(x.pre_save(row, True), connection) for x in given}
        for field, value in zip(generated, execute(sql, **values)[0], strict=True):
            setattr(row, field.attname, value)
        row._state.adding, row._state.db = False, "default"


@cache
def _insert_statement(model: type[Model], lacks_key: bool) -> tuple[str, list[Any], list[Any]]:
    meta, quote = model._meta, connection.ops.quote_name
    fields: list[Any] = list(meta.concrete_fields)
    made = [x for x in fields if x.has_db_default() and not x.has_default()]
    given = [x for x in fields if x not in made and not (x.primary_key and lacks_key)]
    generated: list[Any] = [meta.pk, *made]
    columns, returned = (", ".join(quote(x.column) for x in y) for y in (given, generated))
    values = ", ".join(f"%({x.attname})s" for x in given)
    sql = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({values}) RETURNING {returned}"
    return sql, given, generated


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Decorates a function that returns a queryset. It then returns the rows.

    The function is called once for each shape of its positional arguments, with markers in place
    of ids, texts, numbers and lists of ids, which it may only pass on to filters. A flag, a tuple,
    None and an empty text are part of the shape. A time that it makes itself stands for now.
    """
    templates: dict[Hashable, tuple[QuerySet[Any, Row], Any, str]] = {}

    @wraps(build)
    def run(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        assert not kwargs
        if (shape := tuple(map(_shape, args))) not in templates:
            marked = [_marker(each) for each in args]
            rows = build(*marked)  # type: ignore[call-arg]
            compiler = rows.query.get_compiler(connection=connections["default"])
            text, params = compiler.as_sql()
            sql = named_sql(text, params, markers := _parameters(marked))
            lost = [x for x in markers if x.startswith("value") and f"%({x})s" not in sql]
            if lost:
                raise TypeError(f"{build.__name__} does not pass {lost[0]} to a filter as it is.")
            templates[shape] = rows, compiler, sql
        template, compiler, sql = templates[shape]
        found = execute(sql, now=timezone.now(), **_parameters(args))
        # Django's own code turns the rows into objects, as if it had just fetched them.
        rows, compiler = template.all(), copy(compiler)
        compiler.connection = connections["default"]
        compiler.execute_sql = lambda *_, **__: [[row[: compiler.col_count] for row in found]]
        rows.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(rows)

    return run


def named_sql(sql: str, params: Sequence[Any], markers: Mapping[str, Any]) -> str:
    """With a name for each marker, `now` for any other time, and the rest as literals.

    A partial index serves a prepared statement only if it can see the literal.
    """

    def text(param: Any) -> str:
        names = [name for name, x in markers.items() if x is not None and x == param]
        if names or isinstance(param, datetime):
            return f"%({names[0] if names else 'now'})s"
        literal: str = connection.ops.compose_sql("%s", [param])  # type: ignore[attr-defined]
        return literal.replace("%", "%%")

    return sql.replace("%%", "%%%%") % tuple(map(text, params))


def _is_parameter(value: Any) -> bool:
    return type(value) in (UUID, datetime, int, list) or (type(value) is str and bool(value))


def _shape(value: Any) -> Any:
    if isinstance(value, Scope):
        return value.person_id is None, value.role
    return type(value) if _is_parameter(value) else value


def _marker(value: Any) -> Any:
    if isinstance(value, Scope):
        return replace(value, tenant_id=uuid4(), person_id=value.person_id and uuid4())
    number = next(_markers)
    markers = {
        UUID: uuid4(),
        list: [uuid4()],
        str: uuid4().hex,
        int: number,
        datetime: datetime.fromtimestamp(0, UTC) + timedelta(microseconds=number),
    }
    return markers[type(value)] if _is_parameter(value) else value


def _parameters(args: Sequence[Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for place, value in enumerate(args):
        if isinstance(value, Scope):
            found |= {f"tenant{place}": value.tenant_id, f"person{place}": value.person_id}
        elif _is_parameter(value):
            found[f"value{place}"] = array_text(value) if isinstance(value, list) else value
    return {name: value for name, value in found.items() if value is not None}
