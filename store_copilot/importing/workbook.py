"""The sheets of an XLSX file as tables."""

import io
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from store_copilot.importing.cells import Typed
from store_copilot.importing.table import TOP_LINES, Row, Table
from store_copilot.importing.workbook_limits import DAMAGED, check_workbook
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
        check_workbook(content)
        try:
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        except CalamineError:
            raise Invalid(DAMAGED) from None
        self.sheets = tuple(
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        )

    def table(self, name: str) -> Table:
        try:
            sheet = self._book.get_sheet_by_name(name)
        except CalamineError:
            raise Invalid(DAMAGED) from None
        top = list(islice(_rows(sheet), TOP_LINES))
        return Table(partial(_rows, sheet), top, sheet.total_height + 1)


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for line, values in enumerate(sheet.iter_rows(), 1):
        if any(cells := [_cell(value) for value in values]):
            yield line, cells


def _cell(value: float | str | date | time | timedelta) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return Typed(f"{value:.15g}")  # The digits that a spreadsheet shows.
    if isinstance(value, datetime) and value.microsecond and value.year < datetime.max.year:  # noqa: DTZ901
        # A time is a fraction of a day, so 09:15 may come back as 09:14:59.999.
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
    return str(value)
