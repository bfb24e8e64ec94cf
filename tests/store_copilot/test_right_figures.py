"""Figures that look like others: rates and money, discounts and refunds, made-up and real."""

from datetime import date, timedelta
from decimal import Decimal

import pytest

from store_copilot.analytics.sales import data_period, totals
from store_copilot.briefing import morning_text
from store_copilot.demo.data import catalogue
from store_copilot.demo.shop import remove_demo, try_demo
from store_copilot.importing import xlsx
from store_copilot.importing.records import Undecided
from store_copilot.models import Product
from store_copilot.sync.snapshot import parse_item, parse_line
from tests.store_copilot.lines import line, record
from tests.store_copilot.shop import bring, rows, sell
from tests.store_copilot.tills import export, read, saved, workbook

DAY = date(2025, 6, 2)


def formatted(heading, *cells):
    """Each cell is a value and its format. Another sheet has the same values with none."""
    table = [[None, "Date", "Item", "Price", heading]]
    table += [[None, DAY, "Tea", 20, value] for value, _ in cells]
    book = workbook(Plain=table, Sales=table)
    for at, (_, code) in enumerate(cells, 2):
        book["Sales"][f"E{at}"].number_format = code
    return saved(book)


@pytest.mark.parametrize("piece_cells", [5, xlsx.PIECE_CELLS])
def test_a_discount_is_a_rate_where_the_sheet_shows_one(monkeypatch, piece_cells):
    monkeypatch.setattr(xlsx, "PIECE_CELLS", piece_cells)
    cells = (0.1, "0%"), (0.5, "0.00"), (0.01125, "0.000%"), (1, "0.00%"), (0.01, "0%")
    content = formatted("Discount", *cells)
    lines = read(content, sheet="Sales", decimal="comma").lines
    assert [float(x.amount) for x in lines] == [18, 19.5, 19.775, 0, 19.8]
    assert read(content, sheet="Plain").lines[0].amount == Decimal("19.9")


@pytest.mark.parametrize(
    ("header", "doubt"),
    [("Date,Item,Total,VAT", "20 looks like a rate"), ("Date,Name,Total,Till", "or customers")],
)
def test_a_column_that_may_hold_something_else_is_asked_about(header, doubt):
    content = f"{header}\n2025-06-02,Tea,30.00,20\n2025-06-02,Jam,95.00,20".encode()
    with pytest.raises(Undecided, match=doubt) as asked:
        read(content)
    assert len(read(content, mapping=asked.value.layout.mapping).lines) == 2


def test_a_rate_of_tax_is_not_taken_for_money():
    reading = read(formatted("VAT", (0.2, "0%"), (4, "0.00")), sheet="Sales")
    assert ([x.tax for x in reading.lines], [x.line for x in reading.skipped]) == ([4], [2])


@pytest.mark.parametrize(
    ("figures", "amounts"),
    [((10, 1, 0.5), [18, 19.8, 19.9]), ((0.1, 1, 0), [18, 0, 20]), ((1, 0), [19.8, 20])],
)
def test_a_column_of_percentages_has_one_scale_in_a_workbook_and_in_text(figures, amounts):
    book = formatted("Discount %", *((each, '0.0"%"') for each in figures))
    text = "\n".join(["Date,Item,Price,Discount %", *(f"{DAY},Tea,20,{x}" for x in figures)])
    for reading in (read(book, sheet="Sales"), read(text)):
        assert [float(x.amount) for x in reading.lines] == amounts


def test_an_orders_discount_is_no_refund(scope):
    lines = read(text := export("shopify-orders").replace("USD", "GBP")).lines
    assert "Order discount" in {x.name for x in lines}
    bring(scope, text)
    refunded = -sum(x.amount for x in lines if x.name == "Order refund")
    assert totals(scope, data_period(scope)).refunds == refunded > 0


def test_a_discount_on_a_line_of_its_own_is_no_refund(scope):
    sold = "Tea,5,4", "Staff discount,1,-3", "Discount Tea,-1,2"
    bring(scope, "Date,Item,Qty,Price", *(f"{DAY},{each}" for each in sold))
    found = totals(scope, data_period(scope))
    assert (found.revenue, found.discounts, found.refunds) == (15, 3, 2)


def test_a_discount_that_is_credited_with_a_negative_quantity_counts_with_refunds(scope):
    bring(scope, "Date,Item,Qty,Price", f"{DAY},Tea,5,4", f"{DAY},Discount,-1,3")
    found = totals(scope, data_period(scope))
    assert (found.revenue, found.refunds) == (17, 3)


def test_a_rate_counts_beside_a_discount_of_zero():
    text = f"Date,Item,Price,Discount,Discount %\n{DAY},Tea,20,0.00,10\n{DAY},Tea,20,3,15"
    assert [x.amount for x in read(text).lines] == [18, 17]


def test_a_total_that_may_be_before_its_discount_is_asked_about():
    text = f"Date,Item,Qty,Price,Total,Discount\n{DAY},Tea,2,5,10,1"
    with pytest.raises(Undecided, match="before or after discount") as raised:
        read(text)
    after = dict(raised.value.layout.mapping)
    before = after | {"total": "", "gross": "Total"}
    assert [read(text, mapping=x).lines[0].amount for x in (before, after)] == [9, 10]


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "Daily total", "Sub-total", "Total for June"])
def test_a_totals_row_with_a_date_is_no_sale(label):
    reading = read(f"Date,Item,Total\n{DAY},Total Greek Yoghurt,3\n{DAY},{label},3")
    assert ([x.amount for x in reading.lines], [x.line for x in reading.skipped]) == ([3], [3])


@pytest.mark.parametrize(("status", "amount"), [("Refund", -9), ("Returns", -9), ("Refunded", 9)])
def test_a_row_has_the_same_figures_from_a_file_and_from_a_database(status, amount):
    [filed] = read(f"Date,SKU,Qty,Price,Discount,Cost,Status\n{DAY},T,2,5,1,0,{status}").lines
    row = {"sku": "T", "quantity": "2", "price": "500", "discount": "100", "cost": "0"}
    assert parse_line(row | {"status": status}, DAY, None, Decimal("0.01")) == filed
    assert (filed.amount, filed.cost, parse_item(row, Decimal(1)).cost) == (amount, None, None)


def test_the_briefing_does_not_compare_a_revenue_that_lacks_some_lines(scope):
    day = scope.tenant.today() - timedelta(days=1)
    before = line(str(day - timedelta(weeks=1)), "TEA", 10, 20)
    record(scope, before, line(str(day), "TEA", 1, 2), line(str(day), "TEA", 9))
    assert "you sold 10 units, level with" in morning_text(scope)


def test_removing_the_demo_keeps_real_figures_and_no_made_up_ones(scope):
    sold, listed = catalogue()[:2]
    try_demo(scope)
    sell(scope, f"2025-03-03 09:00,1,,{sold.name},6,2.00")
    bring(scope, "Name,Price,Stock", f"{listed.name},{listed.price},7")
    remove_demo(scope)
    assert [(x.name, x.price, x.cost, x.supplier, x.stock) for x in rows(scope, Product)] == [
        (sold.name, None, None, "", None),
        (listed.name, listed.price, None, "", 7),
    ]
