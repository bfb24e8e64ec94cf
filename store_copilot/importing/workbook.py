"""The sheets of an XLSX file as tables."""

import io
from collections.abc import Iterable, Iterator
from datetime import MAXYEAR, date, datetime, time, timedelta
from itertools import islice, pairwise, repeat
from shutil import copyfileobj
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from store_copilot.importing.cells import Typed
from store_copilot.importing.percentages import Marks
from store_copilot.importing.tables import TOP_LINES, Row, Table
from store_copilot.importing.xlsx import DAMAGED, SheetPart, is_xml, measure_workbook
from tenants.errors import Invalid

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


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
        self._parts, self._percentages = measure_workbook(content)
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
            runs = {part.name: _runs(whole, part) for part in self._parts}
            for _ in range(count):
                with ZipFile(piece := io.BytesIO(), "w") as copy:
                    for name in dict.fromkeys(whole.namelist()):
                        if name in runs:
                            copy.writestr(name, next(runs[name]))
                        elif is_xml(name):
                            with whole.open(name) as stream, copy.open(name, "w") as copied:
                                copyfileobj(stream, copied)
                yield _opened(piece)


def _opened(stream: io.BytesIO) -> CalamineWorkbook:
    stream.seek(0)
    try:
        return CalamineWorkbook.from_filelike(stream)
    except CalamineError:
        raise Invalid(DAMAGED) from None


def _runs(archive: ZipFile, part: SheetPart) -> Iterator[bytes]:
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
            raise Invalid(DAMAGED) from None
        above, left = sheet.start or (0, 0)
        for line, values in enumerate(sheet.to_python(), above + 1):
            if any(cells := [_cell(value) for value in values]):
                cells = [""] * left + cells
                for column, marks in percentages.items():
                    is_marked = line < len(marks) and marks[line] and column <= len(cells)
                    if is_marked and isinstance(cell := cells[column - 1], Typed):
                        cells[column - 1] = Typed(f"{float(cell) * 100:.15g}%")
                yield line, cells


def _cell(value: float | str | date | time | timedelta) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, (int, float)):
        return Typed(f"{value:.15g}")  # The digits that a spreadsheet shows.
    if isinstance(value, datetime) and value.microsecond and value.year < MAXYEAR:
        # A time is a fraction of a day, so 09:15 may come back as 09:14:59.999.
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
    return str(value)
