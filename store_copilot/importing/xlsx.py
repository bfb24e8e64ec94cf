"""Measures an XLSX file before it is opened.

Calamine holds a sheet as one full grid, with a copy of the text in each cell. So a file of a few
kilobytes can ask for more memory than the machine has, which ends the process.
"""

import io
from dataclasses import dataclass, field
from functools import cache
from xml.parsers import expat
from zipfile import ZipFile

from memory.files.archives import DAMAGE, open_archive
from store_copilot.importing.percentages import Percentages
from tenants.errors import Invalid, TooLarge

MOST_UNPACKED = 200 * 1024 * 1024
MOST_CELLS = 4_000_000
MOST_TEXT = 100_000_000
PIECE_CELLS = 100_000
_MOST_PARTS = 2000
_DEEPEST = 64
_FIRST = ("xl/sharedstrings.xml", "xl/styles.xml")  # Cells refer to these.
_ADVICE = "Split it, or save it as CSV."
DAMAGED = "The file is not a readable XLSX workbook. Save it again as XLSX, or as CSV."


@dataclass
class SheetPart:
    """A sheet's XML, and where it can be cut into pieces that each fit in little memory."""

    name: str
    prefix: str = ""  # Of its tags.
    rows: int = 0
    cuts: list[int] = field(default_factory=list)  # In bytes, at a row. The first row is one.


def measure_workbook(content: bytes) -> tuple[list[SheetPart], Percentages]:
    # Counted by their mark, since listing a million parts would itself take much memory.
    if content.count(b"PK\x01\x02") > _MOST_PARTS:
        raise TooLarge(f"The workbook is over the limit of {_MOST_PARTS:,} parts. {_ADVICE}")
    try:
        with open_archive(io.BytesIO(content)) as archive:
            return _measure(archive)
    except (OSError, ValueError, LookupError, *DAMAGE):
        raise Invalid(DAMAGED) from None


def is_xml(name: str) -> bool:
    return name.lower().endswith((".xml", ".rels"))


def _measure(archive: ZipFile) -> tuple[list[SheetPart], Percentages]:
    parts = sorted(archive.infolist(), key=lambda part: part.filename.lower() not in _FIRST)
    if "xl/workbook.xml" not in (part.filename.lower() for part in parts):
        raise Invalid(DAMAGED)
    if sum(part.file_size for part in parts) > MOST_UNPACKED:
        limit = MOST_UNPACKED // 2**20
        raise TooLarge(f"Unpacked, the workbook is over the limit of {limit} MB. {_ADVICE}")
    gauge = _Gauge()
    for part in parts:
        with archive.open(part) as stream:
            try:
                gauge.parser(part.filename).ParseFile(stream)
            except expat.ExpatError:
                if gauge.parts[-1].cuts or is_xml(part.filename):
                    raise Invalid(DAMAGED) from None  # Any other part may be a picture.
    return [part for part in gauge.parts if part.cuts], gauge.percentages


class _Gauge:
    """Adds up the grids and the text of all sheets. A cell with only a style takes no room."""

    def __init__(self) -> None:
        self._lengths: list[int] = []  # Of the shared strings.
        self.parts: list[SheetPart] = []
        self.percentages = Percentages()
        self._cells = self._text = self._rows = self._columns = 0
        self._column_of = cache(_column_of)

    def parser(self, name: str) -> expat.XMLParserType:
        """For the next part."""
        self._cells += self._rows * self._columns
        self._rows = self._columns = self._row = self._column = self._cut_row = 0
        self.parts.append(SheetPart(name))
        self._is_shared = self._is_index = self._is_percent = self._in_strings = False
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        self._open: list[str] = []
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._open.remove
        parser.CharacterDataHandler = self._characters
        parser.StartDoctypeDeclHandler = self._doctype
        return parser

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        if len(self._open) > _DEEPEST:
            raise TooLarge(f"The workbook is nested more than {_DEEPEST} levels deep. {_ADVICE}")
        prefix, colon, tag = tag.rpartition(":")
        if tag == "c":
            if place := attributes.get("r"):
                letters = place.rstrip("0123456789")
                self._column, self._row = self._column_of(letters), int(place[len(letters) :])
            else:
                self._column += 1
            self._is_shared, self._is_index = attributes.get("t") == "s", False
            self._is_percent = attributes.get("s", "0") in self.percentages.styles
        elif tag in ("v", "is"):
            self._is_index = self._is_shared
            if self._row > self._rows or self._column > self._columns:
                self._grow()
            if self._is_percent:
                self.percentages.mark(self.parts[-1].name, self._row, self._column)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r") or self._row + 1), 0
            part = self.parts[-1]
            is_due = (self._row - self._cut_row) * self._columns >= PIECE_CELLS
            if not part.cuts or (is_due and "r" in attributes):
                part.cuts.append(self._parser.CurrentByteIndex)
                part.prefix, self._cut_row = prefix + colon, self._row
        elif tag == "si":
            self._in_strings = True
            self._lengths.append(0)
            if len(self._lengths) > MOST_CELLS:
                raise TooLarge(f"The workbook is over the limit of {MOST_CELLS:,} cells.")
        else:
            self.percentages.see(self.parts[-1].name, tag, attributes)

    def _grow(self) -> None:
        self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
        self.parts[-1].rows = self._rows
        if self._cells + self._rows * self._columns > MOST_CELLS:
            raise TooLarge(
                f"The workbook is over the limit of {MOST_CELLS:,} cells, counting the empty ones "
                f"before its last row and column. {_ADVICE}"
            )

    def _characters(self, text: str) -> None:
        if self._in_strings:
            self._lengths[-1] += len(text)
        elif self._is_index and text.strip():
            self._text += self._lengths[int(text)]
            if self._text > MOST_TEXT:
                raise TooLarge(f"The workbook is over the limit of {MOST_TEXT:,} characters.")

    def _doctype(self, *declaration: object) -> None:
        raise expat.ExpatError  # No sheet has one, and it could define entities.


def _column_of(letters: str) -> int:
    if len(letters) > 3:
        raise ValueError(letters)
    return sum((int(x, 36) - 9) * 26**power for power, x in enumerate(reversed(letters)))
