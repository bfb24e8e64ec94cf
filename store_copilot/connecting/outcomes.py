"""What a sync did, or what a preview found that it would do."""

from datetime import date
from decimal import Decimal

from pydantic import BaseModel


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
