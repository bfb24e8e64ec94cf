"""A file as numbered rows of text: the CSV reader, and the cleaning of text cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from unicodedata import normalize

from store_copilot.importing.records import Undecided
from store_copilot.models import SKU_LENGTH
from store_copilot.names import folded, one_line
from tenants.errors import Invalid, TooLarge

_ROUNDED_CODE = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
# What keeps a spreadsheet from taking a code for a number: ="0012" or '0012.
_GUARDED_CODE = re.compile(r"""="(.*)"|'(\d.*)""")
_WHOLE_CODE = re.compile(r"(\d+)[.,]0")  # As a program that took it for a number writes it.
_NO_VARIANT = {"", "regular", "default title"}

MAX_BYTES = 100 * 1024 * 1024
MAX_LINES = 1_100_000  # Over what a spreadsheet holds.
MAX_COLUMNS = 2000
TOP_LINES = 50
_MAX_ROW_LENGTH = 1_000_000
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


class NumericCell(str):
    """A workbook's numeric cell. Its decimal mark is a point, whatever the text cells use."""

    __slots__ = ()


class UnreadableCell(ValueError):
    """The message leaves the cell out: in a misaligned row, it may be a customer's data."""

    def __init__(self, name: str, cell: str, fault: str) -> None:
        super().__init__(f"The {name} {fault}")
        self.with_cell = f"The {name} {cell[:50]!r} {fault}"


@lru_cache(maxsize=2**15)  # Also so that the lines of a file share one copy of each text.
def clean_text(cell: str, name: str, limit: int) -> str:
    try:
        return one_line(normalize("NFC", cell), name=name, limit=limit) if cell else ""
    except Invalid as error:
        raise ValueError(str(error)) from None


def clean_sku(cell: str) -> str:
    if _ROUNDED_CODE.fullmatch(cell):
        raise ValueError("A spreadsheet has rounded the SKU. Export it as text.")
    if guarded := _GUARDED_CODE.fullmatch(cell):
        cell = (guarded[1] or guarded[2] or "").strip()
    return clean_code(cell, "SKU", SKU_LENGTH)


def clean_code(cell: str, name: str, limit: int) -> str:
    whole = _WHOLE_CODE.fullmatch(cell)
    return clean_text(whole[1] if whole else cell, name, limit)


@lru_cache(maxsize=2**10)
def keyword(cell: str) -> str:
    """For comparing with a word that a till uses, such as "refund"."""
    return folded(cell).rstrip(".")


def full_name(name: str, *variants: str) -> str:
    """Such as "Tee - Large / Red", alike in a till's sales and in its catalogue."""
    named = " / ".join(each for each in variants if each and keyword(each) not in _NO_VARIANT)
    return f"{name} - {named}" if name and named else name


@dataclass(frozen=True)
class Table:
    """Rows that can be iterated more than once."""

    rows: Callable[[], Iterator[Row]]  # Those that are not empty, with no spaces around a cell.
    top: list[Row]  # The first of them, among which the header is.
    lines: int
    is_split: bool = True  # At separators, so a stray one makes a row's later cells shift.


def csv_tables(content: bytes, encoding: str) -> list[Table]:
    """The file as each separator would split it. Its header tells which is right."""
    lines = max(content.count(b"\n"), content.count(b"\r")) + 1
    if lines > MAX_LINES:
        raise TooLarge(f"The file is over the limit of {MAX_LINES:,} lines. Split it by date.")
    _check_text(content, encoding)
    return [
        Table(
            partial(_rows, content, encoding, separator),
            list(_rows(content, encoding, separator, top_only=True)),
            lines,
        )
        for separator in ",;\t|"
    ]


def _open_text(content: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding=encoding, newline="")


def _check_text(content: bytes, encoding: str) -> None:
    others = [answer for answer in _ENCODINGS if answer[0] != encoding]
    try:
        text = _open_text(content, encoding)
    except (LookupError, ValueError):
        raise Undecided(f"{encoding!r} is not an encoding.", "encoding", others) from None
    try:
        is_text = not any("\0" in part for part in iter(partial(text.read, 2**20), ""))
    except UnicodeError:
        is_text = False
    if not is_text:
        advice = "Save it as CSV UTF-8 or as XLSX, or choose its encoding."
        raise Undecided(f"The file is not {encoding} text. {advice}", "encoding", others)


def _rows(
    content: bytes, encoding: str, separator: str, *, top_only: bool = False
) -> Iterator[Row]:
    """With `top_only`, quotes that a wrong separator breaks are forgiven."""
    text, line, size = _open_text(content, encoding), 1, 0

    def physical_lines() -> Iterator[str]:
        nonlocal size
        for each in iter(partial(text.readline, _MAX_ROW_LENGTH + 1), ""):
            if (size := size + len(each)) > _MAX_ROW_LENGTH:
                raise TooLarge(f"Line {line} is over the limit of {_MAX_ROW_LENGTH:,} characters.")
            yield each.removeprefix("\ufeff")

    reader = csv.reader(
        physical_lines(), delimiter=separator, skipinitialspace=True, strict=not top_only
    )
    found = 0
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped[: MAX_COLUMNS + 1]
                found += 1
            if top_only and found == TOP_LINES:
                return
            line, size = reader.line_num + 1, 0
    except csv.Error as error:
        if not top_only:
            raise Invalid(f"Line {line} is not valid CSV ({error}). Check its quotes.") from None
