"""Iterates over a table's rows by field, and collects skipped lines and notes for the owner."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import tzinfo
from typing import Any
from unicodedata import normalize

from store_copilot.importing.mapping import ColumnPlan, Header
from store_copilot.importing.notation import (
    DATE_ORDER_LABELS,
    DateParser,
    NumberParser,
    detect_date_order,
    detect_decimal_mark,
    is_serial,
)
from store_copilot.importing.records import (
    Choices,
    DateOrder,
    DecimalMark,
    Inconsistent,
    SkippedRow,
    Undecided,
)
from store_copilot.importing.tables import NumericCell, Table, UnreadableCell

Cells = dict[str, str]  # By field. One that the file lacks is absent.

_TOTALS = re.compile(r"(?:grand |sub[ -]?)?(?:totals?|sum|summe|gesamt)\b", re.IGNORECASE)
_LABEL_END = re.compile(r"\W*$|\s*[:(]")  # "Total:", but not "Total Greek Yoghurt".
_TOTAL_AS_NAME = re.compile(
    r"(?:(?:grand|sub|day|daily|week|weekly|month|monthly|order|receipt)(?:['’]s)?[ -]?)?totals?"
    r"(?: (?:sales|takings|stock|value|for .+))?\W*",
    re.IGNORECASE,
)
_TEXT_FIELDS = {
    "sku",
    "name",
    "variant",
    "variant_2",
    "variant_3",
    "category",
    "supplier",
    "location",
}
_ROWS_PER_PROGRESS = 5000

NOTATION_PROGRESS = 0.25  # The progress once the notation has been detected.
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}([,. ]\d{3})+")
_THOUSANDS = {"point": re.compile(r"-?\d+,\d{3}"), "comma": re.compile(r"-?\d+\.\d{3}")}
_FRACTION = re.compile(r"-?0?[.,]\d*[1-9]\d*")
_NONE_OR_ALL = re.compile(r"-?[01]([.,]0*)?|\D*|.*%")
_NUMBER_FIELDS = re.compile(
    r"quantity|price|total|with_tax|gross|discount|percent_off|tax|unit_cost|cost|stock"
    r"|reorder_level|lead_days|order_\w+"
)


class ShiftedRow(ValueError):
    """It has too many cells, so some of them are in the wrong column."""


class TotalsRow(ValueError):
    """It is reported, since a product could have such a name."""


class Rows:
    def __init__(
        self, table: Table, header: Header, plan: ColumnPlan, progress: Callable[[float], None]
    ) -> None:
        self.plan = plan
        self.notes = list(plan.notes)
        self._table, self._header, self._progress = table, header, progress
        self._skipped: dict[int, SkippedRow] = {}
        # Errors quote a cell only if every column is mapped. Otherwise it may be a customer's.
        self._may_quote = len(set(plan.columns.values())) == len(header.headings)

    @property
    def skipped(self) -> list[SkippedRow]:
        return [self._skipped[line] for line in sorted(self._skipped)]

    def skip(self, line: int, error: ValueError, **facts: Any) -> None:
        """`facts` are fields of `SkippedRow`. Only the first reason for a line is recorded."""
        quoted = error.with_cell if self._may_quote and isinstance(error, UnreadableCell) else None
        self._skipped.setdefault(line, SkippedRow(line, quoted or str(error), **facts))

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def walk(
        self,
        start: float,
        end: float,
        skip: Callable[[int, Cells, ValueError], None] = lambda line, row, error: None,
    ) -> Iterator[tuple[int, Cells]]:
        """One pass over the rows, each with its line. Progress goes from `start` to `end`.

        `skip` is given the rows that are left out and must be reported.
        """
        header, columns = self._header, self.plan.columns.items()
        width = len(header.cells or header.headings)
        repeated = header.cells[: len(header.headings)]
        needed = max(at for _, at in columns) + 1
        for count, (line, cells) in enumerate(self._table.rows()):
            if count % _ROWS_PER_PROGRESS == 0:
                self._progress(start + (end - start) * min(line / self._table.lines, 1))
            if line <= header.line or cells[: len(header.headings)] == repeated:
                continue
            cells += [""] * (needed - len(cells))
            row = {name: cells[at] for name, at in columns}
            for name, cell in row.items():
                if not cell.isascii() and name not in _TEXT_FIELDS:  # Such as full-width digits.
                    row[name] = normalize("NFKC", cell)
            if self._table.is_split and any(cells[width:]):
                reason = f"It has {len(cells)} cells, and the header has {width}."
                skip(line, row, ShiftedRow(reason))
            elif _is_totals(row, cells):
                continue
            elif not row.get("sku") and _TOTAL_AS_NAME.fullmatch(row.get("name", "")):
                skip(line, row, TotalsRow("It looks like a total of other rows."))
            else:
                yield line, row


def _is_totals(row: Cells, cells: list[str]) -> bool:
    if when := row.get("date"):
        return bool(_TOTALS.match(when))
    first = next(filter(None, cells))
    label = _TOTALS.match(first)
    return bool(label and _LABEL_END.match(first, label.end()))


def detect_notation(
    rows: Rows, choices: Choices, earlier: Choices, *, zone: tzinfo, currency: str
) -> tuple[DateParser, NumberParser]:
    """The file's parsers: by the owner's choice, else by detection, else by an earlier choice."""
    dates: dict[str, int] = {}
    figures: dict[str, int] = {}
    quantities: dict[str, int] = {}
    percents: set[str] = set()
    names = [name for name in rows.plan.columns if _NUMBER_FIELDS.fullmatch(name.split()[0])]
    for line, row in rows.walk(0, NOTATION_PROGRESS):
        dates.setdefault(row.get("date", ""), line)
        percents.add(row.get("percent_off", ""))
        for name in names:
            if not isinstance(row[name], NumericCell):
                figures.setdefault(row[name], line)
        if row.get("quantity") in figures:
            quantities.setdefault(row["quantity"], line)
        if _GROUPED_NUMBER.fullmatch(row.get("sku", "")):
            rows.note(
                "Some SKUs look like numbers with thousands marked. They were kept as written."
            )
    if any(map(is_serial, dates)):
        rows.note("Dates that are numbers were read as a spreadsheet's, with 45658 as 1 Jan 2025.")
    order = choices.date_order or _choose_date_order(rows, dates, earlier.date_order)
    mark = choices.decimal or _choose_decimal_mark(rows, figures, earlier.decimal)
    if not choices.decimal and all(_THOUSANDS[mark].fullmatch(x) for x in quantities if x):
        # More likely than thousands sold on every line, the column has kept a till's own mark.
        mark = _choose_decimal_mark(rows, quantities, None) if any(quantities) else mark
    if in_fractions := _are_fractions(percents):
        rows.note("No discount in percent is above 1, so 0.1 was read as 10%.")
    return DateParser(dates, order, zone), NumberParser(mark, currency, in_fractions=in_fractions)


def _are_fractions(percents: Collection[str]) -> bool:
    telling = [cell for cell in percents if not _NONE_OR_ALL.fullmatch(cell)]
    return bool(telling) and all(map(_FRACTION.fullmatch, telling))


def _choose_date_order(
    rows: Rows, cells: Mapping[str, int], earlier: DateOrder | None
) -> DateOrder:
    try:
        return detect_date_order(cells)
    except Inconsistent:
        raise
    except Undecided as doubt:
        if earlier and earlier in dict(doubt.answers):
            label = DATE_ORDER_LABELS[earlier]
            rows.note(f"Dates were read {label}, as chosen before for these headings.")
            return earlier
        till = rows.plan.format
        dated = [cell for cell in cells if cell[:1].isdigit()]
        pattern, order = (till and till.date_order) or ("", None)
        if order and all(re.fullmatch(pattern, cell) for cell in dated):
            rows.note(f"Dates were read {DATE_ORDER_LABELS[order]}, as this till writes them.")
            return order
        raise


def _choose_decimal_mark(
    rows: Rows, cells: Mapping[str, int], earlier: DecimalMark | None
) -> DecimalMark:
    try:
        return detect_decimal_mark(cells)
    except Undecided as doubt:
        if not earlier or isinstance(doubt, Inconsistent):
            raise
        rows.note(f"The decimal mark was taken for a {earlier}, as chosen before.")
        return earlier
