"""What an import did, or in a dry run would do."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from store_copilot.importing.records import Skipped
from tenants.errors import Invalid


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
    skipped_rows: tuple[Skipped, ...] = ()
    batch_id: int | None = None  # None if nothing was recorded.

    def as_json(self, most_skipped: int | None = None) -> dict[str, Any]:
        fields = asdict(replace(self, skipped_rows=self.skipped_rows[:most_skipped]))
        del fields["batch_id"]
        return fields


def nothing_read(what: str, skipped: Sequence[Skipped]) -> Invalid:
    why = f" Line {skipped[0].line}: {skipped[0].reason}" if skipped else ""
    return Invalid(f"The file has no {what} that can be read.{why}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
