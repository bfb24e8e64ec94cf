"""Reads the mapped tables into sale lines and items. A bad row is skipped, with its reason."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from functools import lru_cache
from sys import intern

from babel.numbers import get_currency_precision
from psycopg import sql

from store_copilot.analytics.windows import FIRST_DAY, LAST_DAY
from store_copilot.importing.notation import NumberParser
from store_copilot.importing.records import Item, Line, SkippedRow
from store_copilot.importing.sale_rows import (
    VOID_STATUSES,
    Figures,
    classify_discount,
    parse_figures,
)
from store_copilot.importing.tables import NumericCell, keyword
from store_copilot.models import (
    CATEGORY_LENGTH,
    LOCATION_LENGTH,
    MAX_LEAD_DAYS,
    NAME_LENGTH,
    ORDER_LENGTH,
    SKU_LENGTH,
)
from store_copilot.names import one_line
from store_copilot.sync.addresses import Address
from store_copilot.sync.mapping import MappedTable, Mapping, check_mapping
from store_copilot.sync.source import Source, SourceError, Table, open_source, read_tables
from tenants.errors import Invalid

Row = dict[str, str | None]  # By our field. Only mapped fields are in it.

MAX_SALES = 500_000
MAX_PRODUCTS = 100_000
_MAX_CELL_LENGTH = (
    300  # More than any field may hold, so a cell that is cut short is still refused.
)
_FETCH_ROWS = 5000

YEARS = range(FIRST_DAY.year, LAST_DAY.year + 1)
_MAX_NUMBER = 10**9
_FIGURE_FIELDS = ("quantity", "price", "total", "discount", "tax", "cost")
_NUMBERS = NumberParser("point", "XXX")  # A database's numbers name no currency.


def _sales_rows(
    source: Source, table: Table, mapped: MappedTable, since: date | None
) -> Iterator[Row]:
    """From the day before `since`, because a day begins at another time in each zone."""
    recent = sql.SQL("WHERE {} >= {}").format(
        sql.Identifier(mapped.columns["date"]),
        sql.Literal(since and since - timedelta(days=1)),
    )
    advice = "Set a later first day in the mapping, and upload older sales as files."
    return _rows(source, table, mapped, recent if since else sql.SQL(""), MAX_SALES, advice)


def _product_rows(source: Source, table: Table, mapped: MappedTable) -> Iterator[Row]:
    advice = "Map a view of the products that are on sale."
    return _rows(source, table, mapped, sql.SQL(""), MAX_PRODUCTS, advice)


def _has_rows(source: Source, table: Table, where: sql.Composable) -> bool:
    name = sql.Identifier(table.schema, table.name)
    query = sql.SQL("SELECT 1 FROM {} WHERE {} LIMIT 1").format(name, where)
    return source.execute(query).fetchone() is not None


def _rows(
    source: Source,
    table: Table,
    mapped: MappedTable,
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
            _MAX_CELL_LENGTH,
        )
        for column in mapped.columns.values()
    ]
    # It has no parameters, beside which a % in a name would be taken for one.
    query = sql.SQL("SELECT {} FROM {} {} LIMIT {}").format(
        sql.SQL(", ").join(cells), sql.Identifier(table.schema, table.name), where, limit + 1
    )
    with source.cursor("mapped_rows") as cursor:
        cursor.itersize = _FETCH_ROWS
        for count, row in enumerate(cursor.execute(query), start=1):
            if count > limit:
                raise SourceError(
                    f"“{table.label}” has more than {limit:,} rows to read, which is the limit. "
                    f"{advice}"
                )
            yield dict(zip(mapped.columns, row, strict=True))


def _parse_moment(row: Row, zone: tzinfo) -> tuple[date, datetime | None]:
    """A time with no offset is the shop's own."""
    if not (text := row["date"]):
        raise Invalid("It has no date.")
    try:
        moment = datetime.fromisoformat(text)
        moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
        if (clock := row.get("time")) and moment.time() == time.min:
            moment = datetime.combine(moment, time.fromisoformat(clock), zone)
    except (ValueError, OverflowError):
        raise Invalid("Its date or time cannot be read.") from None
    if moment.year not in YEARS:
        raise Invalid(f"Its date is not between {YEARS[0]} and {YEARS[-1]}.")
    # In UTC, since in the hour that autumn repeats a local time equals no time of another zone.
    return moment.date(), moment.astimezone(UTC) if ":" in text or clock else None


def _is_cancelled(row: Row) -> bool:
    return (
        keyword((row.get("status") or "").strip()) in VOID_STATUSES or row.get("voided") == "true"
    )


def _unread_row(row: Row, day: date) -> SkippedRow:
    """Its order is then known to be cancelled, or not to have been read whole."""
    order = location = ""
    with suppress(Invalid):
        order, location = _text(row, "order", ORDER_LENGTH), _text(row, "location", LOCATION_LENGTH)
    return SkippedRow(0, "", None, order, day, location, _is_cancelled(row))


def parse_line(row: Row, day: date, sold_at: datetime | None, coin: Decimal) -> Line:
    """`coin` is what 1 in a column of money is worth."""
    status = keyword((row.get("status") or "").strip())
    if _is_cancelled(row):
        raise Invalid("It is marked as cancelled.")
    sku, name = _product(row)
    cells = tuple((field, row[field]) for field in _FIGURE_FIELDS if field in row)
    return Line(
        sku,
        name,
        _text(row, "category", CATEGORY_LENGTH),
        _text(row, "order", ORDER_LENGTH),
        day,
        sold_at,
        *classify_discount(name, str(row.get("quantity")), _figures(cells, coin, status)),
        _text(row, "location", LOCATION_LENGTH),
    )


def parse_item(row: Row, coin: Decimal) -> Item:
    sku, name = _product(row)
    price, cost = _number(row, "price", coin), _number(row, "cost", coin)
    stock, level, lead = (_number(row, x) for x in ("stock", "reorder_level", "lead_days"))
    if any(figure and figure < 0 for figure in (price, cost, level, lead)):
        raise Invalid("Its price, cost, reorder level or lead time is negative.")
    if lead and lead > MAX_LEAD_DAYS:
        raise Invalid(f"Its lead time is over {MAX_LEAD_DAYS:,} days.")
    return Item(
        sku=sku,
        name=name,
        category=_text(row, "category", CATEGORY_LENGTH),
        price=price and round(price, 4),
        cost=round(cost, 4) if cost else None,  # A till writes 0 for a cost that it lacks.
        supplier=_text(row, "supplier", NAME_LENGTH),
        lead_days=None if lead is None else round(lead),
        stock=stock and round(max(stock, Decimal(0)), 3),  # A till may sell into the negative.
        reorder_level=None if level is None else round(level),
    )


@lru_cache(20_000)  # A shop's lines repeat their figures, and one copy of each is enough.
def _figures(cells: tuple[tuple[str, str | None], ...], coin: Decimal, status: str) -> Figures:
    """By the rules of a file, so that a sale which comes both ways has the same figures."""
    row = dict(cells)
    if "quantity" in row and row["quantity"] is None:
        raise Invalid("It has no quantity.")
    if row.keys() & {"price", "total"} and not (row.get("price") or row.get("total")):
        raise Invalid("It has no price or total.")
    texts = {"status": status}
    for name in row:
        number = _number(row, name, Decimal(1) if name == "quantity" else coin)
        text = "" if number is None else NumericCell(f"{round(number, 12):f}")
        texts["unit_cost" if name == "cost" else name] = text
    try:
        return parse_figures(texts, _NUMBERS)
    except ValueError as error:
        raise Invalid(str(error)) from None


def _product(row: Row) -> tuple[str, str]:
    sku, name = _text(row, "sku", SKU_LENGTH), _text(row, "name", NAME_LENGTH)
    if not (sku or name):
        raise Invalid("It names no product.")
    return sku, name


def _text(row: Row, field: str, limit: int) -> str:
    text = (row.get(field) or "").strip()
    if len(text) > limit:
        raise Invalid(f"Its {field} is longer than {limit} characters.")
    return intern(one_line(text, name=field, limit=limit)) if text else ""


def _number(row: Row, field: str, unit: Decimal = Decimal(1)) -> Decimal | None:
    if (text := row.get(field)) is None:
        return None
    number = Decimal(text) * unit
    if not number.is_finite() or abs(number) >= _MAX_NUMBER:
        raise Invalid(f"Its {field.replace('_', ' ')} is not a number under {_MAX_NUMBER:,}.")
    return number


@dataclass
class Snapshot:
    since: date | None  # It holds every sale from this day on.
    has_older: bool = False
    days: set[date] = field(default_factory=set)  # On which it has rows, read or not.
    unread: list[SkippedRow] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    skipped_sales: Counter[str] = field(default_factory=Counter)  # By reason.
    skipped_products: Counter[str] = field(default_factory=Counter)


def take_snapshot(
    address: Address, mapping: Mapping, *, since: date | None, zone: tzinfo, currency: str
) -> Snapshot:
    snapshot = Snapshot(since)
    coin = Decimal(1).scaleb(-get_currency_precision(currency) if mapping.minor_units else 0)
    with open_source(address) as source:
        tables = read_tables(source)
        check_mapping(mapping, tables)
        sales = tables[mapping.sales.table]
        if not _has_rows(source, sales, sql.SQL("true")):  # Most likely it is being reloaded.
            raise SourceError(f"“{sales.label}” is empty, or this user may see none of its rows.")
        for row in _sales_rows(source, sales, mapping.sales, since):
            day = None
            try:
                day, sold_at = _parse_moment(row, zone)
                if since is None or day >= since:
                    snapshot.days.add(day)
                    snapshot.lines.append(parse_line(row, day, sold_at, coin))
            except Invalid as reason:
                snapshot.skipped_sales[str(reason)] += 1
                snapshot.unread += [_unread_row(row, day)] if day else []
        if since:
            column = sql.Identifier(mapping.sales.columns["date"])
            snapshot.has_older = _has_rows(source, sales, sql.SQL("{} < {}").format(column, since))
        if products := mapping.products:
            for row in _product_rows(source, tables[products.table], products):
                try:
                    snapshot.items.append(parse_item(row, coin))
                except Invalid as reason:
                    snapshot.skipped_products[str(reason)] += 1
    return snapshot
