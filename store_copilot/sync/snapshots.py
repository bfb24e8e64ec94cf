"""What a shop's database holds at one moment. Nothing of ours is read or written here."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, tzinfo
from decimal import Decimal

from babel.numbers import get_currency_precision

from store_copilot.importing.records import Item, Line
from store_copilot.sync.addresses import Address
from store_copilot.sync.fetching import is_empty, product_rows, sales_rows
from store_copilot.sync.mapping import Mapping, check_mapping
from store_copilot.sync.snapshot import item_of, line_of, moment_of
from store_copilot.sync.source import SourceError, reading
from store_copilot.sync.tables import tables_of
from tenants.errors import Invalid


@dataclass(frozen=True)
class Snapshot:
    since: date | None  # It holds every sale from this day on.
    lines: list[Line] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    skipped_sales: Counter[str] = field(default_factory=Counter)  # By reason.
    skipped_products: Counter[str] = field(default_factory=Counter)


def take_snapshot(
    address: Address, mapping: Mapping, *, since: date | None, zone: tzinfo, currency: str
) -> Snapshot:
    snapshot = Snapshot(since)
    coin = Decimal(1).scaleb(-get_currency_precision(currency) if mapping.minor_units else 0)
    with reading(address) as source:
        tables = tables_of(source)
        check_mapping(mapping, tables)
        sales = tables[mapping.sales.table]
        if is_empty(source, sales):  # Most likely it is being reloaded. Believing it would delete.
            raise SourceError(f"“{sales.label}” is empty, or this user may see none of its rows.")
        for row in sales_rows(source, sales, mapping.sales, since):
            try:
                day, sold_at = moment_of(row, zone)
                if since is None or day >= since:
                    snapshot.lines.append(line_of(row, day, sold_at, coin))
            except Invalid as reason:
                snapshot.skipped_sales[str(reason)] += 1
        if products := mapping.products:
            for row in product_rows(source, tables[products.table], products):
                try:
                    snapshot.items.append(item_of(row, coin))
                except Invalid as reason:
                    snapshot.skipped_products[str(reason)] += 1
    return snapshot
