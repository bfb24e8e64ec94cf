"""The report of a sync or a preview."""

from datetime import date
from decimal import Decimal
from heapq import nlargest

from pydantic import BaseModel

from store_copilot.analytics.numbers import rounded, trimmed
from store_copilot.importing.result import Changes, ImportResult
from store_copilot.sync.snapshot import Snapshot

_SAMPLE_LINES = 5
_MAX_REASONS = 10


class SkippedRows(BaseModel):
    table: str  # "sales" or "products".
    reason: str
    rows: int


class SampleLine(BaseModel):
    day: date
    product: str
    quantity: Decimal
    amount: Decimal | None


class Outcome(BaseModel):
    """The period and the total are of all that was read, to compare with the till."""

    since: date | None
    rows: int
    start: date | None
    end: date | None
    net_total: Decimal | None  # None where no money is mapped.
    added: int
    removed: int  # An edited row is one removed and one added.
    duplicates: int
    skipped: int
    products: int
    counted: int
    skipped_rows: list[SkippedRows]
    sample: list[SampleLine]
    changes: Changes | None = None


def build_outcome(snapshot: Snapshot, result: ImportResult, currency: str) -> Outcome:
    assert result.changes
    lines, skipped = snapshot.lines, snapshot.skipped_sales.total()
    names = {item.sku: item.name for item in snapshot.items if item.sku}
    latest = nlargest(
        _SAMPLE_LINES, lines, lambda x: (x.day, x.sold_at.timestamp() if x.sold_at else 0)
    )
    reasons = {"sales": snapshot.skipped_sales, "products": snapshot.skipped_products}
    return Outcome(
        since=snapshot.since,
        rows=len(lines) + skipped,
        start=result.start if lines else None,
        end=result.end if lines else None,
        net_total=result.net_total,
        added=result.imported,
        removed=result.changes.lines_removed,
        duplicates=result.duplicates,
        changes=result.changes,
        skipped=skipped,
        products=len(snapshot.items),
        counted=result.stock_counts,
        skipped_rows=[
            SkippedRows(table=table, reason=reason, rows=rows)
            for table, counts in reasons.items()
            for reason, rows in counts.most_common(_MAX_REASONS)
        ],
        sample=[
            SampleLine(
                day=line.day,
                product=line.name or names.get(line.sku) or line.sku,
                quantity=trimmed(line.quantity),
                amount=line.amount and rounded(line.amount, currency),
            )
            for line in latest
        ],
    )
