"""A CSV file as numbered rows of text, which can be gone through more than once."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from store_copilot.importing.options import Undecided
from tenants.errors import Invalid, TooLarge

MOST_BYTES = 100 * 1024 * 1024
MOST_LINES = 1_100_000  # Over what a spreadsheet holds.
MOST_COLUMNS = 2000
TOP_LINES = 50
_MOST_IN_ROW = 1_000_000
_ENCODINGS = (
    ("utf-8", "UTF-8"),
    ("cp1252", "Western European (Excel on Windows)"),
    ("utf-16", "UTF-16 (Excel's Unicode Text)"),
    ("mac_roman", "Western European (older Macs)"),
    ("cp1250", "Central European"),
    ("cp1251", "Cyrillic"),
    ("cp932", "Japanese"),
    ("gb18030", "Simplified Chinese"),
)

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.


@dataclass(frozen=True)
class Table:
    rows: Callable[[], Iterator[Row]]  # Those that are not empty, with no spaces around a cell.
    top: list[Row]  # The first of them, among which the header is.
    lines: int
    is_split: bool = True  # At separators, so a stray one makes a row's later cells slip.


def csv_tables(content: bytes, encoding: str) -> list[Table]:
    """The file as each separator would split it. Its header tells which is right."""
    lines = max(content.count(b"\n"), content.count(b"\r")) + 1
    if lines > MOST_LINES:
        raise TooLarge(f"The file is over the limit of {MOST_LINES:,} lines. Split it by date.")
    _check_text(content, encoding)
    return [
        Table(
            partial(_rows, content, encoding, separator),
            list(_rows(content, encoding, separator, trial=True)),
            lines,
        )
        for separator in ",;\t|"
    ]


def _opened(content: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding=encoding, newline="")


def _check_text(content: bytes, encoding: str) -> None:
    others = [answer for answer in _ENCODINGS if answer[0] != encoding]
    try:
        text = _opened(content, encoding)
    except (LookupError, ValueError):
        raise Undecided(f"{encoding!r} is not an encoding.", "encoding", others) from None
    try:
        is_text = not any("\0" in part for part in iter(partial(text.read, 2**20), ""))
    except UnicodeError:
        is_text = False
    if not is_text:
        advice = "Save it as CSV UTF-8 or as XLSX, or choose its encoding."
        raise Undecided(f"The file is not {encoding} text. {advice}", "encoding", others)


def _rows(content: bytes, encoding: str, separator: str, *, trial: bool = False) -> Iterator[Row]:
    """A trial reads only the top, and forgives the quotes that a wrong separator breaks."""
    text, line, size = _opened(content, encoding), 1, 0

    def physical_lines() -> Iterator[str]:
        nonlocal size
        for each in iter(partial(text.readline, _MOST_IN_ROW + 1), ""):
            if (size := size + len(each)) > _MOST_IN_ROW:
                raise TooLarge(f"Line {line} is over the limit of {_MOST_IN_ROW:,} characters.")
            yield each.removeprefix("\ufeff")

    reader = csv.reader(
        physical_lines(), delimiter=separator, skipinitialspace=True, strict=not trial
    )
    found = 0
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped[: MOST_COLUMNS + 1]
                found += 1
            if trial and found == TOP_LINES:
                return
            line, size = reader.line_num + 1, 0
    except csv.Error as error:
        if not trial:
            raise Invalid(f"Line {line} is not valid CSV ({error}). Check its quotes.") from None
