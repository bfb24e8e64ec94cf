"""Small files that stand for very large ones."""

import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from tests.limits.capping import MB
from tests.store_copilot.tills import saved, workbook
from tests.support.files import image

SHEET = "xl/worksheets/sheet1.xml"


def archive(parts, compression=ZIP_DEFLATED, stated=None):
    """Each part is a list of pieces. `stated` has the sizes that parts falsely claim."""
    with ZipFile(packed := BytesIO(), "w", compression, compresslevel=1) as new:
        for name, pieces in parts.items():
            with new.open(name, "w") as part:
                part.writelines(pieces)
        for name, start in (stated or {}).items():
            new.getinfo(name).file_size, new.getinfo(name).CRC = len(start), zlib.crc32(start)
    return packed.getvalue()


def spaces(megabytes):
    return [b" " * MB] * megabytes


def book_parts():
    rows = [["Date", "Item", "Price"], ["2025-06-02", "Tea", 2]]
    with ZipFile(BytesIO(saved(workbook(Sales=rows)))) as book:
        return {name: [book.read(name)] for name in book.namelist()}


def book(parts, **options):
    return archive(book_parts() | parts, **options)


def sheet(rows):
    return [b"<worksheet><sheetData>", rows, b"</sheetData></worksheet>"]


def picture(side):
    """A PNG whose header claims so many pixels a side."""
    data = image()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
