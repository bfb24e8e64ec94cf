"""Finds the row of headings, below any title."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from store_copilot.importing.columns import SPELLINGS, plain
from store_copilot.importing.formats import format_of
from store_copilot.importing.tables import MOST_COLUMNS, Row, Table
from store_copilot.names import folded
from tenants.errors import TooLarge

_KNOWN = {x for fields in SPELLINGS.values() for each in fields.values() for x in each.split()}
# A figure, a date or an email address.
_DATA = re.compile(r"[\W\d_]*\d[\W\d_]*$|\d+\W\w+\W\d\d|\w+ \d\d?,? \d{4}|\S+@\S")


@dataclass(frozen=True)
class Header:
    line: int  # The rows start below it.
    cells: list[str]  # As the file has them. Empty where it has no header.
    headings: tuple[str, ...]  # For people: none is empty, and no two are the same.
    plain: tuple[str, ...]
    is_familiar: bool

    @property
    def key(self) -> str:
        return sha256("\n".join(sorted(map(folded, self.headings))).encode()).hexdigest()


def find_header(tables: Sequence[Table], currency: str) -> tuple[Table, Header] | None:
    """The one of these readings of a file that has the best header. None if the file is empty."""
    if not (tables := [table for table in tables if table.top]):
        return None
    score, table, row = max(
        ((_score(row[1], currency), table, row) for table in tables for row in table.top),
        key=lambda found: (found[0], -found[2][0]),
    )
    if score >= 2:
        return table, _header(row, currency, is_familiar=True)
    table = max(tables, key=_regularity)
    widest = max(_filled(row) for row in table.top)
    wide = [row for row in table.top if 2 * _filled(row) > widest]
    first_data = next((at for at, row in enumerate(wide) if _has_data(row[1])), 1)
    if first_data:
        return table, _header(max(wide[:first_data], key=_filled), currency, is_familiar=False)
    # A row of sales is never shown as the header: it may name a customer.
    width = max(len(cells) for _, cells in wide)
    _check_width(width)
    headings = tuple(f"Column {at + 1}" for at in range(width))
    return table, Header(wide[0][0] - 1, [], headings, ("",) * width, is_familiar=False)


def _score(cells: list[str], currency: str) -> int:
    headings = [plain(cell, currency) for cell in cells if 0 < len(cell) < 100]
    if format_of(headings):
        return len(headings)
    known = len(_KNOWN.intersection(headings))
    return known if known > 2 or not _has_data(cells) else 0


def _has_data(cells: list[str]) -> bool:
    return any(_DATA.match(cell[:100]) for cell in cells)


def _filled(row: Row) -> int:
    return sum(map(bool, row[1]))


def _regularity(table: Table) -> tuple[int, int]:
    """How many rows split into the same number of cells, and that number."""
    widths = Counter(len(cells) for _, cells in table.top if len(cells) > 1)
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _check_width(width: int) -> None:
    if width > MOST_COLUMNS:
        raise TooLarge(f"The file is over the limit of {MOST_COLUMNS:,} columns.")


def _header(row: Row, currency: str, *, is_familiar: bool) -> Header:
    line, cells = row
    width = max(at for at, cell in enumerate(cells, 1) if cell)
    _check_width(width)
    texts = [" ".join(filter(str.isprintable, cell.split()))[:100] for cell in cells[:width]]
    headings: dict[str, str] = {}
    for at, text in enumerate(texts, 1):
        heading = text or f"Column {at}"
        while folded(heading) in headings:
            heading += f" (column {at})"
        headings[folded(heading)] = heading
    plains = tuple(plain(cell, currency) for cell in cells[:width])
    return Header(line, cells, tuple(headings.values()), plains, is_familiar)
