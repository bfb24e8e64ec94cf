"""A file past a stated limit is refused by a process that has no room to hold all that it means."""

import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from signal import SIGKILL, alarm
from zipfile import ZIP_BZIP2, ZIP_STORED

import django
import pytest

from agents.runs.attachments import clean_files
from memory.documents.parsers import read_file
from memory.files import pdf_process
from memory.files.uploads import Upload
from memory.importers.records import read_records
from tenants.errors import Refusal
from tests.limits.bombs import SHEET, archive, book, book_parts, picture, sheet, spaces
from tests.limits.capping import MB, capped
from tests.store_copilot import tills
from tests.support.files import image, pdf

ROOM = 64 * MB
FAR_CELL = b'<row r="1"><c r="A1"><v>1</v></c></row><row><c r="XFD1048576"><v>1</v></c></row>'
STRINGS = "xl/sharedStrings.xml"


def sales(path, content):
    return len(tills.read(content).lines)


def document(path, content):
    return read_file(Upload(path.name, content))


def attachment(path, content):
    return clean_files([Upload(path.name, content)])


def memories(path, content):
    return sum(1 for _ in read_records(path, lambda done, size: None))


def hoard(path, content):
    return len(bytearray(2 * ROOM))


def book_with_a_sheet_that_is_not_xml():
    parts = book_parts()
    links = "xl/_rels/workbook.xml.rels"
    parts[links] = [parts[links][0].replace(b"sheet1.xml", b"sheet1.bin")]
    return archive(parts | {"xl/worksheets/sheet1.bin": [b"junk", *sheet(FAR_CELL)]})


SALES = {
    "100 MB": lambda: bytes(100 * MB + 1),
    "2,000 columns": lambda: b"a," * 400_000,
    "1,100,000 lines": lambda: b"a\n" * (20 * MB),
    "1,000,000 characters": lambda: b"a," * (20 * MB),
    "200 MB": lambda: book({"xl/big.xml": spaces(201)}),
    "2,000 parts": lambda: book({f"{n}": [] for n in range(2000)}, compression=ZIP_STORED),
    "64 levels": lambda: book({SHEET: [b"<a>" * MB] * 10}),
    "4,000,000 cells": lambda: book({SHEET: sheet(FAR_CELL)}),
    "100,000,000 characters": lambda: book(
        {
            STRINGS: [b"<sst><si><t>", b"a" * MB, b"</t></si></sst>"],
            SHEET: sheet(b'<row><c t="s"><v>0</v></c></row>' * 4000),
        }
    ),
}
CASES = [
    *((sales, "sales", make, limit) for limit, make in SALES.items()),
    (sales, "a.xlsx", book_with_a_sheet_that_is_not_xml, "not a readable XLSX"),
    (sales, "b.xlsx", lambda: book({}, compression=ZIP_BZIP2), "not a readable XLSX"),
    (document, "a.txt", lambda: b"a" * (20 * MB + 1), "limit of 20 MB"),
    (document, "a.txt", lambda: b"a\n" * (10 * MB), "more than 1,000,000 characters"),
    (document, "a.md", lambda: b"a\n" * 500_000, "more than 50,000 lines"),
    (document, "a.pdf", lambda: pdf(*[""] * 501), "The limit is 500"),
    (document, "a.pdf", lambda: pdf(b" " * (100 * MB)), "too complex"),
    (attachment, "a.png", lambda: image() + bytes(10 * MB), "limit of 10 MB"),
    (attachment, "a.png", lambda: picture(8001), "more than 64 million pixels"),
    (attachment, "b.png", lambda: picture(1_000_000), "more than 64 million pixels"),
    (attachment, "a.pdf", lambda: pdf(*[""] * 51), "The limit is 50"),
    (memories, "a.zip", lambda: archive({"memories.json": spaces(100)}), "record is over 10 MB"),
    (memories, "a.zip", lambda: archive({"memories.json": [b"[]"]}, ZIP_BZIP2), "compression"),
    (memories, "a.json", lambda: b'{"memory": "' + b"a" * (70 * MB), "record is over 10 MB"),
    (memories, "a.json", lambda: b'{"metadata": ' + b"[" * (9 * MB), "more than 64 levels"),
]


def within_cap(reader, path):
    # As an upload is, a file is held whole before it is looked at. That of memories is not.
    content = b"" if reader is memories else path.read_bytes()
    alarm(300)  # A reader with no limit must fail the test, and not hang it.
    with capped(ROOM):
        try:
            return reader(path, content)
        except Refusal as refusal:
            return str(refusal)
        finally:
            alarm(0)


@pytest.fixture(scope="module")
def child():
    with ProcessPoolExecutor(1, get_context("spawn"), django.setup) as process:
        yield process


@pytest.fixture
def outcome(child, tmp_path):
    def read(reader, name, content=b"", size=None):
        with (path := tmp_path / name).open("wb") as file:
            file.write(content)
            file.truncate(size)
        try:
            return child.submit(within_cap, reader, path).result()
        finally:
            path.unlink()

    return read


def test_the_cap_holds(outcome):
    with pytest.raises(MemoryError):
        outcome(hoard, "nothing")


@pytest.mark.parametrize(
    ("reader", "name", "make", "limit"),
    CASES,
    ids=[f"{reader.__name__} {name} {limit}" for reader, name, _, limit in CASES],
)
def test_a_file_past_a_limit_is_refused_by_its_name(outcome, reader, name, make, limit):
    assert limit in outcome(reader, name, make())


def test_a_file_of_memories_is_refused_by_its_size_alone(outcome):
    assert "over 1,000 MB" in outcome(memories, "a.json", size=1000 * MB + 1)


def test_a_workbook_gives_no_more_than_its_parts_state(outcome):
    parts = book_parts()
    stated = {name: parts[name][0] for name in (SHEET, STRINGS) if name in parts}
    padded = {name: [start, *spaces(100)] for name, start in stated.items()}
    assert outcome(sales, "a.xlsx", book(padded, stated=stated)) == 1


def test_the_pdf_reader_ends_at_its_time_with_no_parent_to_end_it():
    slow = pdf(*[b"BT /F1 12 Tf (a) Tj ET " * 300_000] * 5)
    command = [sys.executable, "-P", pdf_process.__file__, "1", "500", "100000000"]
    assert subprocess.run(command, input=slow, capture_output=True).returncode == -SIGKILL
