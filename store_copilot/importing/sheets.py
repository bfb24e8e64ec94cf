"""Opens a file, and chooses the one table in it that is to be read."""

from dataclasses import dataclass, field

from store_copilot.importing.header import Header, find_header
from store_copilot.importing.options import Choices, Undecided
from store_copilot.importing.tables import MOST_BYTES, Table, csv_tables
from store_copilot.importing.workbook import Workbook, is_workbook
from store_copilot.names import folded
from tenants.errors import Invalid, TooLarge


@dataclass(frozen=True)
class Opened:
    table: Table
    header: Header
    sheets: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)


def open_table(content: bytes, choices: Choices, currency: str) -> Opened:
    """What the file is follows from its bytes, since its name is often wrong."""
    if len(content) > MOST_BYTES:
        raise TooLarge(f"The file is over the limit of {MOST_BYTES // 2**20} MB. Split it by date.")
    if is_workbook(content):
        return _sheet(Workbook(content), choices.sheet, currency)
    if found := find_header(csv_tables(content, choices.encoding), currency):
        return Opened(*found)
    raise Invalid("The file is empty.")


def _sheet(book: Workbook, chosen: str | None, currency: str) -> Opened:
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
    return Opened(*filled[likely[0]], book.sheets, notes)
