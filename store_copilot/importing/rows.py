"""A table's rows by field, with an account of those that were skipped and what was assumed."""

import re
from collections.abc import Callable, Iterator
from unicodedata import normalize

from store_copilot.importing.cells import Unreadable
from store_copilot.importing.header import Header
from store_copilot.importing.mapping import Plan
from store_copilot.importing.records import Skipped
from store_copilot.importing.tables import Table

Cells = dict[str, str]  # By field. One that the file lacks is absent.

_TOTALS = re.compile(r"(?:grand |sub[ -]?)?(?:totals?|sum|summe|gesamt)\b", re.IGNORECASE)
_LABEL_END = re.compile(r"\W*$|\s*[:(]")  # "Total:", but not "Total Greek Yoghurt".
_TOTAL_AS_NAME = re.compile(
    r"(?:(?:grand|sub|day|daily|week|weekly|month|monthly|order|receipt)(?:['’]s)?[ -]?)?totals?"
    r"(?: (?:sales|takings|stock|value|for .+))?\W*",
    re.IGNORECASE,
)
_WORDS = {"sku", "name", "variant", "variant_2", "variant_3", "category", "supplier", "location"}
_REPORT_EVERY = 5000


class Rows:
    def __init__(
        self, table: Table, header: Header, plan: Plan, progress: Callable[[float], None]
    ) -> None:
        self.plan = plan
        self.notes = list(plan.notes)
        self._table, self._header, self._progress = table, header, progress
        self._skipped: dict[int, str] = {}
        # Only in a file with no other column can a cell that has slipped be no customer's.
        self._may_quote = len(set(plan.columns.values())) == len(header.headings)

    @property
    def skipped(self) -> list[Skipped]:
        return [Skipped(*each) for each in sorted(self._skipped.items())]

    def skip(self, line: int, error: ValueError) -> None:
        """The first reason for a line stands."""
        quoted = error.with_cell if self._may_quote and isinstance(error, Unreadable) else None
        self._skipped.setdefault(line, quoted or str(error))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def walk(self, start: float, end: float) -> Iterator[tuple[int, Cells]]:
        """Each row with its line, anew. Meanwhile the progress goes from `start` to `end`."""
        header, columns = self._header, self.plan.columns.items()
        width = len(header.cells or header.headings)
        repeated = header.cells[: len(header.headings)]
        needed = max(at for _, at in columns) + 1
        for count, (line, cells) in enumerate(self._table.rows()):
            if count % _REPORT_EVERY == 0:
                self._progress(start + (end - start) * min(line / self._table.lines, 1))
            if line <= header.line or cells[: len(header.headings)] == repeated:
                continue
            if self._table.is_split and any(cells[width:]):
                self._skipped[line] = f"It has {len(cells)} cells, and the header has {width}."
                continue
            cells += [""] * (needed - len(cells))
            row = {name: cells[at] for name, at in columns}
            for name, cell in row.items():
                if not cell.isascii() and name not in _WORDS:  # Such as full-width digits.
                    row[name] = normalize("NFKC", cell)
            if _is_totals(row, cells):
                continue
            if not row.get("sku") and _TOTAL_AS_NAME.fullmatch(row.get("name", "")):
                # Reported, since a product could have such a name.
                self._skipped[line] = "It looks like a total of other rows."
            else:
                yield line, row


def _is_totals(row: Cells, cells: list[str]) -> bool:
    if when := row.get("date"):
        return bool(_TOTALS.match(when))
    first = next(filter(None, cells))
    label = _TOTALS.match(first)
    return bool(label and _LABEL_END.match(first, label.end()))
