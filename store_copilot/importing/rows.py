"""A table's rows by field, with an account of those that were skipped and what was assumed."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import tzinfo
from unicodedata import normalize

from store_copilot.importing.mapping import Header, Plan
from store_copilot.importing.notation import (
    DATE_ORDER_LABELS,
    DateParser,
    NumberParser,
    detect_date_order,
    detect_decimal_mark,
    is_serial,
)
from store_copilot.importing.records import Choices, Inconsistent, Mark, Order, Skipped, Undecided
from store_copilot.importing.tables import Table, Typed, Unreadable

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

SURVEYED = 0.25  # The share of the work that this is.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. ]\d{3})+")
_THOUSANDS = {"point": re.compile(r"-?\d+,\d{3}"), "comma": re.compile(r"-?\d+\.\d{3}")}
_FRACTION = re.compile(r"-?0?[.,]\d*[1-9]\d*")
_NONE_OR_ALL = re.compile(r"-?[01]([.,]0*)?|\D*|.*%")
_FIGURES = re.compile(
    r"quantity|price|total|with_tax|gross|discount|percent_off|tax|unit_cost|cost|stock"
    r"|reorder_level|lead_days|order_\w+"
)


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


def notation_of(
    rows: Rows, choices: Choices, earlier: Choices, *, zone: tzinfo, currency: str
) -> tuple[DateParser, NumberParser]:
    """The owner's choice comes first, then what the file proves, then an earlier choice."""
    dates: dict[str, int] = {}
    figures: dict[str, int] = {}
    quantities: dict[str, int] = {}
    percents: set[str] = set()
    names = [name for name in rows.plan.columns if _FIGURES.fullmatch(name.split()[0])]
    for line, row in rows.walk(0, SURVEYED):
        dates.setdefault(row.get("date", ""), line)
        percents.add(row.get("percent_off", ""))
        for name in names:
            if not isinstance(row[name], Typed):
                figures.setdefault(row[name], line)
        if row.get("quantity") in figures:
            quantities.setdefault(row["quantity"], line)
        if _GROUPED.fullmatch(row.get("sku", "")):
            rows.note(
                "Some SKUs look like numbers with thousands marked. They were kept as written."
            )
    if any(map(is_serial, dates)):
        rows.note("Dates that are numbers were read as a spreadsheet's, with 45658 as 1 Jan 2025.")
    order = choices.date_order or _order(rows, dates, earlier.date_order)
    mark = choices.decimal or _mark(rows, figures, earlier.decimal)
    if not choices.decimal and all(_THOUSANDS[mark].fullmatch(x) for x in quantities if x):
        # More likely than thousands sold on every line, the column has kept a till's own mark.
        mark = _mark(rows, quantities, None) if any(quantities) else mark
    if in_fractions := _are_fractions(percents):
        rows.note("No discount in percent is above 1, so 0.1 was read as 10%.")
    return DateParser(dates, order, zone), NumberParser(mark, currency, in_fractions=in_fractions)


def _are_fractions(percents: Collection[str]) -> bool:
    telling = [cell for cell in percents if not _NONE_OR_ALL.fullmatch(cell)]
    return bool(telling) and all(map(_FRACTION.fullmatch, telling))


def _order(rows: Rows, cells: Mapping[str, int], earlier: Order | None) -> Order:
    try:
        return detect_date_order(cells)
    except Inconsistent:
        raise
    except Undecided as doubt:
        if earlier and earlier in dict(doubt.answers):
            rows.note(
                f"Dates were read {DATE_ORDER_LABELS[earlier]}, as chosen before for these headings."
            )
            return earlier
        till = rows.plan.format
        dated = [cell for cell in cells if cell[:1].isdigit()]
        if till and till.day_first and all(re.fullmatch(till.day_first, cell) for cell in dated):
            rows.note("Dates were read day first, as this till writes them.")
            return "dmy"
        raise


def _mark(rows: Rows, cells: Mapping[str, int], earlier: Mark | None) -> Mark:
    try:
        return detect_decimal_mark(cells)
    except Undecided as doubt:
        if not earlier or isinstance(doubt, Inconsistent):
            raise
        rows.note(f"The decimal mark was taken for a {earlier}, as chosen before.")
        return earlier
