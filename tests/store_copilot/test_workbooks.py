import io
from datetime import UTC, date, datetime, time
from decimal import Decimal
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl.styles import Font

from store_copilot.importing import xlsx
from store_copilot.importing.records import Undecided
from tenants.errors import Invalid, TooLarge
from tests.store_copilot.tills import read, saved, workbook

SALES = [
    ["Date", "Time", "SKU", "Item", "Qty", "Price"],
    [date(2025, 6, 2), time(9, 15), 5012345678900, "Brie", 1.125, 0.1 + 0.2],
    [date(2025, 6, 3), time(17, 40), "0042", "Jam", 2, "3,50"],
]
STOCK = [["SKU", "Name", "Stock"], ["J1", "Jam", 4]]
SHEET = "xl/worksheets/sheet1.xml"


def repacked(content, changes):
    with ZipFile(io.BytesIO(content)) as old:
        parts = {name: old.read(name) for name in old.namelist()} | changes
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as new:
        for name, data in parts.items():
            new.writestr(name, data)
    return packed.getvalue()


def test_real_dates_and_numbers_need_no_question():
    lines = read(saved(workbook(Sales=SALES)), name="misnamed.csv").lines
    assert [(x.sku, x.sold_at, x.quantity, x.amount) for x in lines] == [
        ("5012345678900", datetime(2025, 6, 2, 8, 15, tzinfo=UTC), 1.125, Decimal("0.3375")),
        ("0042", datetime(2025, 6, 3, 16, 40, tzinfo=UTC), 2, 7),
    ]


def test_a_percentage_is_held_as_a_fraction():
    rows = [["Date", "Item", "Price", "Discount %"], [date(2025, 6, 2), "Tea", 20, 0.1]]
    assert read(saved(workbook(Sales=rows))).lines[0].amount == 18


@pytest.mark.parametrize("piece_cells", [10, xlsx.PIECE_CELLS])
def test_every_row_is_read_once_under_the_sheets_own_number(monkeypatch, piece_cells):
    monkeypatch.setattr(xlsx, "PIECE_CELLS", piece_cells)
    rows = [[None, "Date", "Item", "Qty"], *([None, date(2025, 6, 2), "Tea", n] for n in range(9))]
    rows[3][0], rows[8][3] = "See me", "some"
    content = saved(workbook(Stock=STOCK, Sales=[[], [], *rows]))
    reading = read(content, sheet="Sales")
    assert [line.quantity for line in reading.lines] == [0, 1, 2, 3, 4, 5, 6, 8]
    assert [each.line for each in reading.skipped] == [11]
    assert len(read(content, sheet="Stock").items) == 1


def test_the_only_sheet_with_a_table_is_read():
    book = workbook(Cover=[["Our shop"]], Blank=[], Sales=SALES, Old=SALES)
    book["Old"].sheet_state = "hidden"
    reading = read(saved(book))
    assert (len(reading.lines), reading.layout.sheets) == (2, ("Cover", "Blank", "Sales"))
    assert reading.notes == ["Only the sheet 'Sales' was read."]


@pytest.mark.parametrize("sheet", [None, "June"])
def test_the_owner_chooses_among_several_sheets(sheet):
    content = saved(workbook(Sales=SALES, Stock=STOCK))
    with pytest.raises(Undecided) as raised:
        read(content, sheet=sheet)
    assert raised.value.option == "sheet"
    assert [read(content, sheet=name).layout.kind for name, _ in raised.value.answers] == [
        "sales",
        "catalogue",
    ]


def test_a_far_cell_is_refused_unless_it_has_only_a_style():
    book = workbook(Sales=SALES)
    book["Sales"]["XFD1048576"].font = Font(bold=True)
    assert len(read(saved(book)).lines) == 2
    book["Sales"]["XFD1048576"] = 1
    with pytest.raises(TooLarge, match="4,000,000 cells"):
        read(saved(book))


def test_a_workbook_that_unpacks_hugely_is_refused():
    content = repacked(saved(workbook(Sales=SALES)), {"xl/big.xml": bytes(201 * 2**20)})
    with pytest.raises(TooLarge, match="200 MB"):
        read(content)


def test_one_long_text_in_many_cells_is_refused():
    cells = '<row><c t="s"><v>0</v></c></row>' * 4000
    changes = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'a' * 30_000}</t></si></sst>",
        SHEET: f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
    }
    with pytest.raises(TooLarge, match="characters"):
        read(repacked(saved(workbook(Sales=SALES)), changes))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:-200], "not a readable XLSX"),
        (lambda content: repacked(content, {SHEET: "<worksheet><row"}), "not a readable XLSX"),
        (lambda content: repacked(content, {"xl/_rels/workbook.xml.rels": "<a/>"}), "readable"),
        (lambda content: b"\xd0\xcf\x11\xe0" + content, "old XLS workbook, or has a password"),
        (lambda content: saved(workbook(Blank=[])), "The workbook is empty"),
    ],
)
def test_a_workbook_that_cannot_be_opened_is_refused_with_its_cause(spoil, cause):
    with pytest.raises(Invalid, match=cause):
        read(spoil(saved(workbook(Sales=SALES))))
