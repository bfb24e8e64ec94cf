"""What an import did, or would do."""

from dataclasses import asdict, dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any

from store_copilot.analytics.numbers import rounded
from store_copilot.importing.records import SkippedRow

MAX_ORDERS_LISTED = 50


@dataclass
class OrderTally:
    """A line with no order number counts as an order."""

    orders: int = 0
    amount: Decimal = Decimal(0)

    def add(self, amount: Decimal) -> None:
        self.orders += 1
        self.amount += amount


@dataclass
class Correction:
    day: date
    order: str
    before: Decimal
    after: Decimal | None  # None if the order is removed.


@dataclass
class Changes:
    """What an export does to the sales on record. The first three amounts move the revenue."""

    added: OrderTally = field(default_factory=OrderTally)
    changed: OrderTally = field(default_factory=OrderTally)
    removed: OrderTally = field(default_factory=OrderTally)
    outdated: OrderTally = field(default_factory=OrderTally)  # Its orders that a later one changed.
    missing: OrderTally = field(default_factory=OrderTally)  # On record, not in it, and kept.
    corrections: list[Correction] = field(default_factory=list)  # The first of them.
    lines_added: int = 0
    lines_removed: int = 0
    # The revenue of the export's period, as Insights shows it.
    revenue_before: Decimal | None = None
    revenue_after: Decimal | None = None

    def count(self, day: date, order: str, before: Decimal | None, after: Decimal | None) -> None:
        """`before` is None for a new order, and `after` for one that goes."""
        tally = self.added if before is None else self.removed if after is None else self.changed
        tally.add((after or Decimal(0)) - (before or 0))
        if before is not None and len(self.corrections) < MAX_ORDERS_LISTED:
            self.corrections.append(Correction(day, order, before, after))

    def round_to(self, currency: str) -> None:
        tallies = self.added, self.changed, self.removed, self.outdated, self.missing
        for part in (self, *tallies, *self.corrections):
            for name, value in vars(part).items():
                if isinstance(value, Decimal):
                    setattr(part, name, rounded(value, currency))


@dataclass(frozen=True)
class ImportResult:
    """The total and the days are the file's, duplicates included, to compare with the till.

    In a catalogue, a row is imported if it changes something, and otherwise is a duplicate.
    """

    kind: str
    rows: int
    imported: int
    duplicates: int
    skipped: int
    net_total: Decimal | None = None
    start: date | None = None
    end: date | None = None
    new_products: int = 0
    new_charges: tuple[str, ...] = ()
    stock_counts: int = 0
    notes: tuple[str, ...] = ()
    skipped_rows: tuple[SkippedRow, ...] = ()
    skipped_total: Decimal | None = None  # What the skipped rows come to, where they say.
    changes: Changes | None = None  # None for a catalogue.
    batch_id: int | None = None  # None if nothing was recorded.

    def as_json(self, max_skipped: int | None = None) -> dict[str, Any]:
        """As `ImportJob.result` stores it, and the API and `--json` give it."""
        fields = asdict(replace(self, skipped_rows=self.skipped_rows[:max_skipped]))
        del fields["batch_id"]
        fields["skipped_rows"] = [
            {"line": row["line"], "reason": row["reason"]}
            | ({} if row["amount"] is None else {"amount": row["amount"]})
            for row in fields["skipped_rows"]
        ]
        return fields
