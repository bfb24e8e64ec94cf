"""The only queries that read a shop's rows. Each names mapped columns and nothing else."""

from collections.abc import Iterator
from datetime import date, timedelta

from psycopg import sql

from store_copilot.sync.mapping import TableMapping
from store_copilot.sync.source import Source, SourceError
from store_copilot.sync.tables import Table

Row = dict[str, str | None]  # By our field. Only mapped fields are in it.

MOST_SALES = 500_000
MOST_PRODUCTS = 100_000
_LONGEST_CELL = 300  # More than any field may hold, so a cell that is cut short is still refused.
_BATCH = 5000


def sales_rows(
    source: Source, table: Table, mapped: TableMapping, since: date | None
) -> Iterator[Row]:
    """With the days just before `since`, because a day begins at another time in each zone."""
    recent = sql.SQL("WHERE {} >= {}").format(
        sql.Identifier(mapped.columns["date"]),
        sql.Literal(since and since - timedelta(days=1)),
    )
    advice = "Set a later first day in the mapping, and upload older sales as files."
    return _rows(source, table, mapped, recent if since else sql.SQL(""), MOST_SALES, advice)


def product_rows(source: Source, table: Table, mapped: TableMapping) -> Iterator[Row]:
    advice = "Map a view of the products that are on sale."
    return _rows(source, table, mapped, sql.SQL(""), MOST_PRODUCTS, advice)


def is_empty(source: Source, table: Table) -> bool:
    query = sql.SQL("SELECT 1 FROM {} LIMIT 1").format(sql.Identifier(table.schema, table.name))
    return source.execute(query).fetchone() is None


def _rows(
    source: Source,
    table: Table,
    mapped: TableMapping,
    where: sql.Composable,
    limit: int,
    advice: str,
) -> Iterator[Row]:
    kinds = dict(table.columns)
    # As text, so that one odd value, such as an infinite date, costs its row and not the sync.
    cells = [
        sql.SQL("pg_catalog.left({}{}::text, {})").format(
            sql.Identifier(column),
            sql.SQL("::numeric" if kinds[column] == "number" else ""),
            _LONGEST_CELL,
        )
        for column in mapped.columns.values()
    ]
    # It has no parameters, beside which a % in a name would be taken for one.
    query = sql.SQL("SELECT {} FROM {} {} LIMIT {}").format(
        sql.SQL(", ").join(cells), sql.Identifier(table.schema, table.name), where, limit + 1
    )
    with source.cursor("mapped_rows") as cursor:
        cursor.itersize = _BATCH
        for count, row in enumerate(cursor.execute(query), start=1):
            if count > limit:
                raise SourceError(
                    f"“{table.label}” has more than {limit:,} rows to read, which is the limit. "
                    f"{advice}"
                )
            yield dict(zip(mapped.columns, row, strict=True))
