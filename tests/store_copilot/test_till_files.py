import csv
import io
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal as D

import pytest

from store_copilot.importing.columns import FIELDS
from store_copilot.importing.records import Choices, Item, SkippedRow, Undecided, is_charge
from tests.store_copilot import tills
from tests.store_copilot.tills import export, saved, workbook

FORMATS = {
    "square-sales": ("sales", "Square item sales"),
    "square-items": ("catalogue", "Square item library"),
    "loyverse-sales": ("sales", "Loyverse receipts by item"),
    "loyverse-items": ("catalogue", "Loyverse items"),
    "loyverse-items-es": ("catalogue", "Loyverse items"),
    "shopify-orders": ("sales", "Shopify orders"),
    "shopify-products": ("catalogue", "Shopify products"),
    "shopify-inventory": ("catalogue", "Shopify inventory"),
    "plain-sales": ("sales", ""),
    "plain-catalogue": ("catalogue", ""),
}


def read(content, **options):
    shop = {"zone": "America/New_York", "currency": "USD", "tax": "added"}
    return tills.read(content, **shop | options)


def rows_of(name):
    return list(csv.reader(io.StringIO(export(name))))


def written(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def money(reading):
    return [(x.name, x.quantity, x.amount, x.discount, x.tax, x.cost) for x in reading.lines]


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_is_known_by_its_headings_and_its_mapping_can_be_given_back(name):
    reading = read(export(name))
    assert (reading.layout.kind, reading.layout.format) == FORMATS[name]
    assert reading.layout.mapping.keys() <= FIELDS[reading.layout.kind].keys()
    assert read(export(name), mapping=reading.layout.mapping) == reading


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_reads_alike_however_it_is_saved(name):
    clean, (header, *rows) = read(export(name)), rows_of(name)
    messy = [["Report"], [], [cell.upper() for cell in header], *rows, [], ["Total"]]
    for content in (
        "\ufeff" + written(messy, delimiter=";"),
        written([*row[::-1], "x"] for row in [header, *rows]),
        saved(workbook(Export=messy)),
    ):
        reading = read(content)
        assert (reading.lines, reading.items) == (clean.lines, clean.items)
        assert len(reading.skipped) == len(clean.skipped)


@pytest.mark.parametrize("name", ["square-sales", "loyverse-sales", "shopify-orders"])
def test_no_customer_reaches_a_reading_even_from_a_row_that_has_slipped(name):
    header, *rows = rows_of(name)
    slipped = [rows[0][at:] for at, cell in enumerate(rows[0]) if "zelda" in cell.lower()]
    reading = read(written([header, *rows, *slipped]))
    assert len(reading.skipped) >= len(slipped) > 0
    assert not [word for word in ("zelda", "quill", "4242") if word in repr(reading).lower()]


def test_an_export_that_lost_its_header_shows_no_row_in_its_place():
    with pytest.raises(Undecided, match="no row of headings") as raised:
        read(written(rows_of("square-sales")[1:]))
    assert raised.value.layout.header[:2] == ("Column 1", "Column 2")
    assert "Zelda" not in repr((raised.value, vars(raised.value)))


def test_square_sales():
    reading = read(export("square-sales"))
    assert money(reading) == [
        ("Café latte - Large", 2, 8, 1, D("0.64"), None),
        ("Scone", 1, D("3.5"), 0, D("0.28"), None),
        ("Scone", 1, D("3.5"), 0, D("0.28"), None),
        ("Espresso machine", 1, 1250, 0, 100, None),
        ("Café latte - Large", -1, -4, D("-0.5"), D("-0.32"), None),
    ]
    latte, scone, _, machine, _ = reading.lines
    assert (latte.price, latte.order, latte.location) == (D("4.5"), "TXA", "Harbour")
    assert (scone.category, machine.sku, machine.day) == ("", "EM-1", date(2025, 6, 15))
    assert reading.notes == []


@pytest.mark.parametrize(
    ("zone", "hour"),
    [("Eastern Time (US & Canada)", 13), ("London", 8), ("Osaka", 0), ("Europe/Paris", 7)],
)
def test_a_time_is_in_the_zone_that_its_row_names(zone, hour):
    reading = read(export("square-sales").replace("Eastern Time (US & Canada)", zone), zone="UTC")
    assert reading.lines[0].sold_at == datetime(2025, 6, 14, hour, 15, tzinfo=UTC)
    assert "Days are counted in the shop's UTC" in reading.notes[0]


def test_an_unknown_zone_is_not_guessed():
    reading = read(export("square-sales").replace("Eastern", "Northern", 1))
    assert [(x.line, x.reason) for x in reading.skipped] == [(2, "The time zone is not known.")]


def test_square_library():
    assert read(export("square-items")).items == [
        Item("", "Café latte - Large", "Drinks", D("4.5")),
        Item("BN-1", "Beans", "Pantry", 12, D("7.25"), "Roast & Co", None, 15, 6),
        Item("FL-1", "Flowers", "Gifts", stock=0),
        Item("MG-1", "Mug", "Gifts", 8, 3, stock=0),
    ]


def test_loyverse_sales():
    reading = read(export("loyverse-sales"))
    assert money(reading) == [
        ("Gruyère", D("-0.25"), -5, 0, 0, -3),
        ("Tee - Large / Red", 2, 27, 3, D("2.7"), None),
        ("Gruyère", D("1.25"), 25, 0, 0, 15),
    ]
    assert reading.lines[-1].day == date(2026, 10, 1)
    assert [(x.line, x.reason) for x in reading.skipped] == [(3, "It is marked as cancelled.")]


def test_loyverse_tax_is_asked_about_once_and_never_counts_as_revenue():
    with pytest.raises(Undecided, match="whether your prices include") as raised:
        read(export("loyverse-sales"), tax=None)
    assert (raised.value.option, list(dict(raised.value.answers))) == ("tax", ["included", "added"])
    for answer in ({"tax": "included"}, {"tax": None, "earlier": Choices(tax="included")}):
        tee = read(export("loyverse-sales"), **answer).lines[1]
        assert (tee.amount, tee.tax) == (D("24.3"), D("2.7"))
    assert read(export("loyverse-sales").replace("2.70", "0.00"), tax=None).lines[1].amount == 27


def test_a_cancelled_row_tells_its_order_and_amount():
    reason = "It is marked as cancelled."
    assert read(export("loyverse-sales")).skipped == [
        SkippedRow(3, reason, 15, "1-1003", date(2026, 10, 2), "Harbour", is_cancelled=True)
    ]
    cancelled = export("shopify-orders").replace("For Zelda,,", "For Zelda,2025-10-20,")
    assert read(cancelled).skipped[:2] == [
        SkippedRow(2, reason, 30, "#1001", date(2025, 10, 17), is_cancelled=True),
        SkippedRow(3, reason, 10, "#1001", date(2025, 10, 17), is_cancelled=True),
    ]


@pytest.mark.parametrize(
    ("row", "facts"),
    [
        ("2025-06-03,R2,,2,1.50,Quay", (3, "R2", date(2025, 6, 3), "Quay")),
        ("2025-06-03,R2,Bun,two,1.50,Quay", (None, "R2", date(2025, 6, 3), "Quay")),
        ("soon,R2,Bun,2,1.50,Quay", (3, "R2", None, "")),
        ("2025-06-03,R2,Bun, iced,2,1.50,Quay", (None, "R2", date(2025, 6, 3), "")),
        ("2025-06-02,R1,Receipt total,1,1.50,Quay", (D("1.5"), "", date(2025, 6, 2), "Quay")),
    ],
)
def test_an_unreadable_row_tells_what_it_can(row, facts):
    reading = read(f"Date,Receipt,Item,Qty,Price,Store\n2025-06-02,R1,Bun,1,1.50,Quay\n{row}")
    assert reading.skipped == [SkippedRow(3, reading.skipped[0].reason, *facts)]


def test_a_shopify_order_with_a_shifted_row_is_skipped_whole():
    reading = read(export("shopify-orders").replace("1,Café mug", "1,Café, mug"))
    assert {line.order for line in reading.lines} == {"#1003"}
    assert [each.order for each in reading.skipped] == ["#1001", "#1001", "#1002"]


def test_a_file_is_as_late_as_the_last_moment_that_it_mentions():
    later = export("shopify-orders-later")
    assert read(later, currency="GBP").latest == datetime(2026, 12, 24, 10, tzinfo=UTC)
    cancelled_last = later.replace("2026-12-22 09", "2026-12-27 09")
    assert read(cancelled_last, currency="GBP").latest == datetime(2026, 12, 27, 9, tzinfo=UTC)
    days = "Date,Item,Status\n2025-06-02,Bun,\n2025-06-03,Bun,Void"
    assert read(days).latest == datetime(2025, 6, 3, 4, tzinfo=UTC)
    assert read(export("plain-catalogue")).latest is None


def test_loyverse_dates_are_day_first_only_as_the_till_wrote_them():
    with pytest.raises(Undecided, match="Choose the order"):
        read(export("loyverse-sales").replace("/2026", "/26"))


def test_loyverse_items():
    assert read(export("loyverse-items")).items == [
        Item("10001", "Gruyère", "Deli", 20, 12, stock=D("4.75"), reorder_level=2),
        Item("10002", "Tee - Large / Red", "Wear", 15, stock=4),
        Item("10003", "Tee - Small / Red", "Wear", 14, 6, stock=0, reorder_level=2),
        Item("10004", "Gift wrap"),
    ]
    assert read(export("loyverse-items-es")).items == [
        Item("10001", "Jamón", "Charcutería", 21, D("12.5"), stock=7, reorder_level=2),
        Item("10002", "Pan", "Horno", D("1.2")),
    ]


def test_a_shopify_order_comes_to_its_total_less_tax_and_refunds():
    reading = read(export("shopify-orders"))
    assert money(reading) == [
        ("Tee - Large / Red", 2, 40, 0, 4, None),
        ("Café mug", 1, 10, 0, 1, None),
        ("Shipping", 1, 5, None, D("0.5"), None),
        ("Order discount", 1, -5, 5, D("-0.5"), None),
        ("Order refund", -1, -10, None, -1, None),
        ("Café mug", 2, 15, 2, 3, None),  # Its price includes the tax.
    ]
    assert all(is_charge(line.name) for line in reading.lines if not line.sku)
    assert reading.lines[0].sold_at == datetime(2025, 10, 17, 7, 50, 26, tzinfo=UTC)
    assert [(x.line, x.reason) for x in reading.skipped] == [(4, "It is marked as cancelled.")]


def test_a_shopify_orders_rows_need_not_be_together():
    header, first, second, *rest = rows_of("shopify-orders")
    lines = read(written([header, second, *rest, first])).lines
    assert set(lines) == set(read(export("shopify-orders")).lines)


def test_what_a_shopify_total_leaves_unexplained_is_an_adjustment():
    lines = read(export("shopify-orders").replace("5.00,55.00", "5.00,57.00")).lines
    assert [(x.amount, is_charge(x.name)) for x in lines if "adjustment" in x.name] == [(2, True)]


def test_a_shopify_order_with_an_unreadable_row_is_skipped_whole():
    reading = read(export("shopify-orders").replace("1,Café mug", "one,Café mug"))
    assert {line.order for line in reading.lines} == {"#1003"}
    assert [each.reason for each in reading.skipped[:2]] == [
        "Line 3 of the same order cannot be read.",
        "The quantity is not a number.",
    ]


def test_shopify_products():
    reading = read(export("shopify-products"))
    assert reading.skipped == []
    assert reading.items == [
        Item("TEE-LR", "Tee - Large / Red", "Wear", 20, D("8.5"), "Loom Ltd", stock=7),
        Item("TEE-SR", "Tee - Small / Red", "Wear", 19, None, "Loom Ltd", stock=0),
        Item("0042", "Café mug", "Home", 10, None, "Kiln"),
    ]


@pytest.mark.parametrize("heading", ["On hand (current)", "On hand"])
def test_shopify_inventory_is_summed_over_locations(heading):
    items = read(export("shopify-inventory").replace("On hand (current)", heading)).items
    assert items == [Item("TEE-LR", "Tee - Large / Red", stock=7), Item("MUG", "Café mug")]


def test_stock_is_unknown_if_one_location_cannot_be_read():
    reading = read(export("shopify-inventory").replace("0,2,2,", "0,2,two,"))
    assert (reading.items[0].stock, reading.skipped[0].line) == (None, 3)


def test_a_plain_catalogue():
    assert read(export("plain-catalogue")).items == [
        Item("T1", "Café table", "Furniture", D("1250.5"), 800, "Oak & Sons", 14, 2, 1),
        Item("C1", "Cheese", "Deli", 20, stock=D("3.75"), reorder_level=2),
        Item("Y1", "Total Greek Yoghurt", "Deli", D("1.8"), D("1.1"), "Dairy Direct", 2),
    ]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("t1,Again,,1", "Line 2 has the same SKU."),
        ("N1,Nails,,-1", "The price is negative."),
        ("N1,Nails,,1,,,400", "The lead time '400' is over 365 days."),
        (",,Deli,1", "It names no product."),
        ("Printed on Monday", "It has only one cell filled."),
    ],
)
def test_a_catalogue_row_that_cannot_be_read_is_skipped(row, reason):
    reading = read(export("plain-catalogue") + row)
    assert [(each.line, each.reason) for each in reading.skipped] == [(5, reason)]
    assert replace(reading, skipped=[]) == read(export("plain-catalogue"))
