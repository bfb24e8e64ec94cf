"""Reads an XLSX workbook in bounded memory: it is measured first, then opened in pieces.

Calamine holds a sheet as one full grid, with a copy of the text in each cell. So a file of a few
kilobytes can ask for more memory than the machine has, which ends the process.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import MAXYEAR, date, datetime, time, timedelta
from functools import cache
from itertools import islice, pairwise, repeat
from shutil import copyfileobj
from xml.parsers import expat
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from memory.files.archives import ARCHIVE_ERRORS, open_archive
from store_copilot.importing.tables import TOP_LINES, NumericCell, Row, Table
from tenants.errors import Invalid, TooLarge

_PERCENT_FORMAT_IDS = ("9", "10")  # The ids of the formats 0% and 0.00%.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # In 0"%" the sign is only text, and scales nothing.

Marks = dict[int, bytearray]  # By column, a 1 at each such row. Both count from 1.

MAX_UNPACKED_BYTES = 200 * 1024 * 1024
MAX_CELLS = 4_000_000
MAX_CHARACTERS = 100_000_000
PIECE_CELLS = 100_000
_MAX_PARTS = 2000
_MAX_DEPTH = 64
_PARSED_FIRST = ("xl/sharedstrings.xml", "xl/styles.xml")  # Cells refer to these.
_ADVICE = "Split it, or save it as CSV."
_DAMAGED = "The file is not a readable XLSX workbook. Save it again as XLSX, or as CSV."

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


class _PercentCells:
    """Finds the cells that are formatted as percentages. The styles must be parsed first."""

    def __init__(self) -> None:
        self.styles: set[str] = set()
        self._formats = set(_PERCENT_FORMAT_IDS)
        self._section, self._count = "", 0
        self._links: dict[str, str] = {}
        self._targets: dict[str, str] = {}
        self._marks: dict[str, Marks] = defaultdict(lambda: defaultdict(bytearray))

    def handle_tag(self, part: str, tag: str, attributes: dict[str, str]) -> None:
        given = attributes.get
        if tag in ("numFmts", "cellXfs", "cellStyleXfs", "dxfs"):
            self._section = tag
        elif (self._section, tag) == ("numFmts", "numFmt"):
            is_percent = "%" in _LITERAL.sub("", given("formatCode", ""))
            (self._formats.add if is_percent else self._formats.discard)(given("numFmtId", ""))
        elif (self._section, tag) == ("cellXfs", "xf"):
            if given("numFmtId") in self._formats:
                self.styles.add(str(self._count))
            self._count += 1
        elif tag == "sheet":
            link = next((value for name, value in attributes.items() if name.endswith(":id")), "")
            self._links[given("name", "")] = link
        elif tag == "Relationship" and part.lower() == "xl/_rels/workbook.xml.rels":
            target = given("Target", "").lower().lstrip("/").removeprefix("xl/")
            self._targets[given("Id", "")] = f"xl/{target}"

    def mark(self, part: str, row: int, column: int) -> None:
        if row > 0 and column > 0:
            rows = self._marks[part.lower()][column]
            rows.extend(bytes(max(row + 1 - len(rows), 0)))
            rows[row] = 1

    def of_sheet(self, name: str) -> Marks:
        return self._marks.get(self._targets.get(self._links.get(name, ""), ""), {})


@dataclass
class _SheetPart:
    """A sheet's XML, and where it can be cut into pieces that each fit in little memory."""

    name: str
    prefix: str = ""  # Of its tags.
    rows: int = 0
    cuts: list[int] = field(default_factory=list)  # In bytes, at a row. The first row is one.


def _measure_workbook(content: bytes) -> tuple[list[_SheetPart], _PercentCells]:
    # Counted by their mark, since listing a million parts would itself take much memory.
    if content.count(b"PK\x01\x02") > _MAX_PARTS:
        raise TooLarge(f"The workbook is over the limit of {_MAX_PARTS:,} parts. {_ADVICE}")
    try:
        with open_archive(io.BytesIO(content)) as archive:
            return _measure(archive)
    except (OSError, ValueError, LookupError, *ARCHIVE_ERRORS):
        raise Invalid(_DAMAGED) from None


def _is_xml(name: str) -> bool:
    return name.lower().endswith((".xml", ".rels"))


def _measure(archive: ZipFile) -> tuple[list[_SheetPart], _PercentCells]:
    parts = sorted(archive.infolist(), key=lambda part: part.filename.lower() not in _PARSED_FIRST)
    if "xl/workbook.xml" not in (part.filename.lower() for part in parts):
        raise Invalid(_DAMAGED)
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // 2**20
        raise TooLarge(f"Unpacked, the workbook is over the limit of {limit} MB. {_ADVICE}")
    gauge = _SizeCounter()
    for part in parts:
        with archive.open(part) as stream:
            try:
                gauge.parser(part.filename).ParseFile(stream)
            except expat.ExpatError:
                if gauge.parts[-1].cuts or _is_xml(part.filename):
                    raise Invalid(_DAMAGED) from None  # Any other part may be a picture.
    return [part for part in gauge.parts if part.cuts], gauge.percentages


class _SizeCounter:
    """Adds up the grids and the text of all sheets. A cell with only a style takes no room."""

    def __init__(self) -> None:
        self._lengths: list[int] = []  # Of the shared strings.
        self.parts: list[_SheetPart] = []
        self.percentages = _PercentCells()
        self._cells = self._text = self._rows = self._columns = 0
        self._column_of = cache(_column_number)

    def parser(self, name: str) -> expat.XMLParserType:
        """For the next part."""
        self._cells += self._rows * self._columns
        self._rows = self._columns = self._row = self._column = self._cut_row = 0
        self.parts.append(_SheetPart(name))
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
        if len(self._open) > _MAX_DEPTH:
            raise TooLarge(f"The workbook is nested more than {_MAX_DEPTH} levels deep. {_ADVICE}")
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
            if len(self._lengths) > MAX_CELLS:
                raise TooLarge(f"The workbook is over the limit of {MAX_CELLS:,} cells.")
        else:
            self.percentages.handle_tag(self.parts[-1].name, tag, attributes)

    def _grow(self) -> None:
        self._rows, self._columns = max(self._rows, self._row), max(self._columns, self._column)
        self.parts[-1].rows = self._rows
        if self._cells + self._rows * self._columns > MAX_CELLS:
            raise TooLarge(
                f"The workbook is over the limit of {MAX_CELLS:,} cells, counting the empty ones "
                f"before its last row and column. {_ADVICE}"
            )

    def _characters(self, text: str) -> None:
        if self._in_strings:
            self._lengths[-1] += len(text)
        elif self._is_index and text.strip():
            self._text += self._lengths[int(text)]
            if self._text > MAX_CHARACTERS:
                raise TooLarge(f"The workbook is over the limit of {MAX_CHARACTERS:,} characters.")

    def _doctype(self, *declaration: object) -> None:
        raise expat.ExpatError  # No sheet has one, and it could define entities.


def _column_number(letters: str) -> int:
    if len(letters) > 3:
        raise ValueError(letters)
    return sum((int(x, 36) - 9) * 26**power for power, x in enumerate(reversed(letters)))


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLE))


class Workbook:
    def __init__(self, content: bytes) -> None:
        if content.startswith(_OLE):
            raise Invalid(
                "The file is an old XLS workbook, or has a password. Save it as XLSX with no "
                "password, or as CSV."
            )
        self._content = content
        self._parts, self._percentages = _measure_workbook(content)
        self._first = next(self._pieces())
        self.sheets = tuple(
            sheet.name
            for sheet in self._first.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        )

    def table(self, name: str) -> Table:
        marks = self._percentages.of_sheet(name)
        top = list(islice(_rows([self._first], name, marks), TOP_LINES))
        lines = max((part.rows for part in self._parts), default=0) + 1
        return Table(lambda: _rows(self._pieces(), name, marks), top, lines, is_split=False)

    def _pieces(self) -> Iterator[CalamineWorkbook]:
        """The workbook with one run of each sheet's rows. Calamine needs 80 bytes for a cell.

        Even a small one is copied, so that Calamine sees nothing that was not measured.
        """
        count = max((len(part.cuts) for part in self._parts), default=1)
        with ZipFile(io.BytesIO(self._content)) as whole:
            runs = {part.name: _split_sheet(whole, part) for part in self._parts}
            for _ in range(count):
                with ZipFile(piece := io.BytesIO(), "w") as copy:
                    for name in dict.fromkeys(whole.namelist()):
                        if name in runs:
                            copy.writestr(name, next(runs[name]))
                        elif _is_xml(name):
                            with whole.open(name) as stream, copy.open(name, "w") as copied:
                                copyfileobj(stream, copied)
                yield _open_workbook(piece)


def _open_workbook(stream: io.BytesIO) -> CalamineWorkbook:
    stream.seek(0)
    try:
        return CalamineWorkbook.from_filelike(stream)
    except CalamineError:
        raise Invalid(_DAMAGED) from None


def _split_sheet(archive: ZipFile, part: _SheetPart) -> Iterator[bytes]:
    """Each run of a sheet's rows as a sheet of its own, and then empty sheets without end."""
    end = f"</{part.prefix}sheetData></{part.prefix}worksheet>".encode()
    with archive.open(part.name) as stream:
        head = stream.read(part.cuts[0])
        for start, stop in pairwise(part.cuts):
            yield head + stream.read(stop - start) + end
        yield head + stream.read(archive.getinfo(part.name).file_size)
    yield from repeat(head + end)


def _rows(pieces: Iterable[CalamineWorkbook], name: str, percentages: Marks) -> Iterator[Row]:
    for piece in pieces:
        try:
            sheet = piece.get_sheet_by_name(name)
        except CalamineError:
            raise Invalid(_DAMAGED) from None
        above, left = sheet.start or (0, 0)
        for line, values in enumerate(sheet.to_python(), above + 1):
            if any(cells := [_cell(value) for value in values]):
                cells = [""] * left + cells
                for column, marks in percentages.items():
                    is_marked = line < len(marks) and marks[line] and column <= len(cells)
                    if is_marked and isinstance(cell := cells[column - 1], NumericCell):
                        cells[column - 1] = NumericCell(f"{float(cell) * 100:.15g}%")
                yield line, cells


def _cell(value: float | str | date | time | timedelta) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, (int, float)):
        return NumericCell(f"{value:.15g}")  # The digits that a spreadsheet shows.
    if isinstance(value, datetime) and value.microsecond and value.year < MAXYEAR:
        # A time is a fraction of a day, so 09:15 may come back as 09:14:59.999.
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
    return str(value)
