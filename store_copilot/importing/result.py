"""What an import did, or would do."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from store_copilot.importing.records import SkippedRow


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
    batch_id: int | None = None  # None if nothing was recorded.

    def as_json(self, max_skipped: int | None = None) -> dict[str, Any]:
        """As `ImportJob.result` stores it, and the API and `--json` give it."""
        fields = asdict(replace(self, skipped_rows=self.skipped_rows[:max_skipped]))
        del fields["batch_id"]
        fields["skipped_rows"] = [
            {name: row[name] for name in ("line", "reason")} for row in fields["skipped_rows"]
        ]
        return fields
