"""Made-up exports of each known till, and a short way to read a file."""

import io
from pathlib import Path
from zoneinfo import ZoneInfo

from openpyxl import Workbook

from store_copilot.importing.reader import read_file
from store_copilot.importing.records import Choices

TILL_FILES = Path(__file__).with_name("till_files")


def export(name):
    return (TILL_FILES / f"{name}.csv").read_text(encoding="utf-8")


def read(
    content,
    *,
    name="export.csv",
    zone="Europe/London",
    currency="GBP",
    earlier=None,
    progress=lambda share: None,
    **choices,
):
    return read_file(
        content.encode() if isinstance(content, str) else content,
        name=name,
        zone=ZoneInfo(zone),
        currency=currency,
        choices=Choices(**choices),
        remembered=lambda header_key: earlier,
        progress=progress,
    )


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()
