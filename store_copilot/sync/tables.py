"""The tables, views and columns that a shop's database user may read. No row is read here."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from store_copilot.sync.source import Source, SourceError

MOST_COLUMNS = 50_000
_COLUMNS = """
    SELECT n.nspname::text, c.relname::text, a.attname::text, coalesce(b.typname, t.typname)::text,
        t.typcategory::text
    FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_catalog.pg_type b ON b.oid = t.typbasetype
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
        AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')
        AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY n.nspname, c.relname, a.attnum
    LIMIT %s
"""
_KIND_BY_TYPE = {
    "date": "date",
    "timestamp": "date",
    "timestamptz": "date",
    "time": "time",
    "uuid": "text",
}
_KIND_BY_CATEGORY = {"N": "number", "S": "text", "E": "text", "B": "flag"}


class Column(NamedTuple):
    name: str
    kind: str  # date, time, number, text or flag.


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    columns: tuple[Column, ...]

    @property
    def label(self) -> str:
        """Such as "public.sales". A part is quoted where two tables could otherwise share it."""
        return ".".join(
            '"{}"'.format(part.replace('"', '""')) if {".", '"'} & set(part) else part
            for part in (self.schema, self.name)
        )


def tables_of(source: Source) -> dict[str, Table]:
    """By label. Columns that nothing could be mapped to, such as JSON and arrays, are left out."""
    rows = source.execute(_COLUMNS, [MOST_COLUMNS + 1]).fetchall()
    if len(rows) > MOST_COLUMNS:
        raise SourceError(
            f"This database user can read more than {MOST_COLUMNS:,} columns. "
            "Connect as one who can read only the sales and the products."
        )
    found = defaultdict(list)
    for schema, table, column, type_name, category in rows:
        if kind := _KIND_BY_TYPE.get(type_name) or _KIND_BY_CATEGORY.get(category):
            found[schema, table].append(Column(column, kind))
    tables = (Table(*names, tuple(columns)) for names, columns in found.items())
    return {table.label: table for table in tables}
