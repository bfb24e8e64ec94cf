"""Parses a shop's file of sales or products. It does not use the database."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from store_copilot.importing.columns import is_personal
from store_copilot.importing.item_rows import read_items
from store_copilot.importing.mapping import Header, find_header, plan_columns
from store_copilot.importing.order_rows import read_orders
from store_copilot.importing.records import Choices, ParsedFile, Undecided, check_choices
from store_copilot.importing.rows import Rows, detect_notation
from store_copilot.importing.sale_rows import LineReader, read_lines
from store_copilot.importing.tables import MAX_BYTES, Table, csv_tables
from store_copilot.importing.xlsx import Workbook, is_workbook
from store_copilot.names import folded
from tenants.errors import Invalid, TooLarge

_NO_CHOICES = Choices()


@dataclass(frozen=True)
class _OpenTable:
    table: Table
    header: Header
    sheets: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)


def _open_table(content: bytes, choices: Choices, currency: str) -> _OpenTable:
    """Detects the format from the bytes, since a file's name is often wrong."""
    if len(content) > MAX_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_BYTES // 2**20} MB. Split it by date.")
    if is_workbook(content):
        return _open_sheet(Workbook(content), choices.sheet, currency)
    if found := find_header(csv_tables(content, choices.encoding), currency):
        return _OpenTable(*found)
    raise Invalid("The file is empty.")


def _open_sheet(book: Workbook, chosen: str | None, currency: str) -> _OpenTable:
    names = [name for name in book.sheets if not chosen or folded(name) == folded(chosen)]
    if chosen and not names:
        answers = [(name, name) for name in book.sheets]
        raise Undecided(f"The workbook has no sheet {chosen!r}.", "sheet", answers)
    filled = {name: found for name in names if (found := find_header([book.table(name)], currency))}
    if not filled:
        raise Invalid(f"The sheet {chosen!r} is empty." if chosen else "The workbook is empty.")
    likely = [name for name, (_, header) in filled.items() if header.is_familiar] or list(filled)
    if len(likely) > 1:
        raise Undecided(
            f"The workbook has several sheets with data: {', '.join(map(repr, filled))}. "
            "Choose one at a time.",
            "sheet",
            [(name, name) for name in filled],
        )
    notes = [f"Only the sheet {likely[0]!r} was read."] if len(filled) > 1 else []
    return _OpenTable(*filled[likely[0]], book.sheets, notes)


def read_file(
    content: bytes,
    *,
    name: str,
    zone: tzinfo,
    currency: str,
    choices: Choices = _NO_CHOICES,
    remembered: Callable[[str], Choices | None] = lambda header_key: None,
    progress: Callable[[float], None] = lambda share: None,
) -> ParsedFile:
    """A row that cannot be read is skipped. A file that could be misread raises `Undecided`.

    `remembered` gives the owner's choices for an earlier file with the same headings. `progress`
    is told the share that is done, from 0 to 1.
    """
    check_choices(choices)
    opened = _open_table(content, choices, currency)
    earlier = remembered(opened.header.key) or _NO_CHOICES
    notes = list(opened.notes)
    if not choices.mapping and choices.kind in (None, earlier.kind):
        choices = replace(choices, kind=earlier.kind, mapping=earlier.mapping)
        notes += ["The columns were read as chosen before."] if earlier.mapping else []
    plan = plan_columns(opened.table, opened.header, choices, file_name=name, sheets=opened.sheets)
    rows = Rows(opened.table, opened.header, plan, progress)
    lines, items, latest = [], [], None
    try:
        dates, numbers = detect_notation(rows, choices, earlier, zone=zone, currency=currency)
        if plan.layout.kind == "catalogue":
            items = read_items(rows, numbers)
        else:
            reader = LineReader(rows, dates, numbers, zone, tax=choices.tax or earlier.tax)
            if plan.format and plan.format.has_order_figures:
                lines = read_orders(rows, reader, numbers, currency)
            else:
                lines = read_lines(rows, reader)
            latest = reader.latest
    except Undecided as doubt:
        doubt.layout = plan.layout
        doubt.answers = doubt.answers or [(x, x) for x in plan.layout.header if not is_personal(x)]
        raise
    progress(1.0)
    return ParsedFile(plan.layout, lines, items, rows.skipped, notes + rows.notes, latest)
