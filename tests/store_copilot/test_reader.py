from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from store_copilot.importing.charges import is_charge
from store_copilot.importing.reader import read_sales
from tenants.errors import Invalid
from tests.store_copilot.shop import HEADER, csv_bytes

ROWS = ["2025-06-02 09:15,7,T1,Café table,1,1250.50", "2025-06-14 17:40,8,J1,Jam,-2,3.00"]
CLEAN = "\n".join([HEADER, *ROWS])
RIGHT = [
    ("T1", "Café table", datetime(2025, 6, 2, 8, 15, tzinfo=UTC), 1, Decimal("1250.50")),
    ("J1", "Jam", datetime(2025, 6, 14, 16, 40, tzinfo=UTC), -2, -6),
]


def read(content, currency="GBP", **options):
    content = content.encode() if isinstance(content, str) else content
    return read_sales(content, zone=ZoneInfo("Europe/London"), currency=currency, **options)


def dated(first, second):
    return CLEAN.replace("2025-06-02 09:15", first).replace("2025-06-14 17:40", second)


def with_columns(header, first, second):
    return (
        CLEAN.replace("Quantity,Price", header)
        .replace("1,1250.50", first)
        .replace("-2,3.00", second)
    )


SPELLINGS = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "title, gaps and totals": f"Sales, June\n\n{CLEAN}\n,,,,,\nTotal,,,,-1,1244.50\n",
    "header again": "\n".join([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "other headings": CLEAN.replace(HEADER, "SALE_DATE,Receipt No.,item code,Item,QTY,Price (GBP)"),
    "symbols": CLEAN.replace("1250.50", '"£1,250.50"').replace("-2", "(2)"),
    "exponent": CLEAN.replace("1250.50", "1.2505E+03"),
    "full-width digits": CLEAN.replace("2025", "２０２５").replace("1250", "１２５０"),
    "day first": dated("02/06/2025 09:15", "14/06/2025 17:40"),
    "month first": dated("6/2/25 9:15 AM", "6/14/25 5:40 PM"),
    "month names": dated("2 June 2025 09:15 BST", "14-Jun-25 17:40"),
    "offsets": dated("2025-06-02T08:15:00Z", "14 Jun 2025 18:40 GMT+2"),
    "time apart": dated("2025-06-02,09:15", "2025-06-14,17:40").replace("Date", "Date,Time"),
    "totals for prices": with_columns("Qty,Net Sales", "1,1250.50", "2,-6.00"),
    "refund by type": with_columns("Qty,Price,Type", "1,1250.50,Sale", "2,3.00,Refund"),
    "discounts": with_columns("Qty,Price,Discount", "1,1300,49.50", "-2,4,25%"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(spelling):
    lines, skipped = read(SPELLINGS[spelling])
    assert [(x.sku, x.name, x.sold_at, x.quantity, x.amount) for x in lines] == RIGHT
    assert skipped == []


DOUBTS = {
    "2 June 2025. Give the order with --date-order": dated("02/06/2025", "03/06/2025"),
    "on line 3 is in another order": dated("13/06/2025", "06/14/2025"),
    "can be 25 June 2002 or 2 June 2025": dated("25-06-02", "25-06-14"),
    "can be 1250 or 1.250. Give the decimal": with_columns("Qty,Price", '1,"1,250"', "2,3"),
    "has both": CLEAN.replace("3.00", '"3,00"'),
    "Line 3: The money is in '€'": CLEAN.replace("3.00", "€3.00"),
    "Line 2: The money is in 'USD'": with_columns("Qty,Price,Currency", "1,2,USD", "1,2,USD"),
    "whole orders' totals": with_columns("Qty,Price,Total", "1,2,7", "1,5,7"),
    "what the column 'Amount' holds": CLEAN.replace("Quantity", "Amount"),
    "what the column 'Qty shipped' holds": CLEAN.replace("Quantity", "Qty shipped"),
    "no column for money": CLEAN.replace("Price", "Cost"),
    "Two columns are named 'Price'": CLEAN.replace("Quantity", "Price"),
    "Line 2 is not valid CSV": CLEAN.replace("Café", '"Café'),
    "name its encoding with --encoding": CLEAN.encode("cp1252"),
    "not utf-8 text": CLEAN.encode("utf-16"),
    "is empty": "\n\n",
}


@pytest.mark.parametrize("cause", DOUBTS)
def test_a_file_that_could_be_misread_is_refused_with_its_cause(cause):
    with pytest.raises(Invalid, match=cause):
        read(DOUBTS[cause])


def test_an_option_settles_what_the_file_cannot():
    content = csv_bytes(HEADER, '02/06/2025,1,T1,Tea,1,"1,250"')
    [first], _ = read(content, date_order="dmy", decimal="point")
    [second], _ = read(content, date_order="mdy", decimal="comma")
    assert (first.day, first.sold_at, first.amount) == (date(2025, 6, 2), None, 1250)
    assert (second.day, second.amount) == (date(2025, 2, 6), Decimal("1.25"))
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == read(CLEAN)


@pytest.mark.parametrize(
    ("currency", "price"), [("CAD", "$3.00"), ("EUR", "3.00 €"), ("SEK", "3.00 kr"), ("XOF", "3")]
)
def test_a_shops_own_symbol_is_read(currency, price):
    [line], _ = read(csv_bytes(HEADER, f"2025-06-02,1,T1,Tea,1,{price}"), currency)
    assert line.amount == 3


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2025-02-30,1,T,Tea,1,2", "The date '2025-02-30' cannot be read"),
        ("June 2025,1,T,Tea,1,2", "cannot be read"),
        ("2 June,1,T,Tea,1,2", "cannot be read"),
        ("45810,1,T,Tea,1,2", "cannot be read"),
        ("2 June 2025 09:15 PST,1,T,Tea,1,2", "cannot be read"),
        ("0001-01-01,1,T,Tea,1,2", "out of range"),
        ("2025-06-02,1,,,1,2", "names no product"),
        ("2025-06-02,1,5.01E+12,Tea,1,2", "rounded the SKU"),
        ("2025-06-02,1,T,Tea,,2", "quantity is empty"),
        ("2025-06-02,1,T,Tea,1", "price is empty"),
        ("2025-06-02,1,T,Tea,1,NaN", "not a number"),
        ("2025-06-02,1,T,Tea,1,50p", "not a number"),
        ("2025-06-02,1,T,Tea,1e30,2", "over the limit"),
        ("2025-06-02,1,T,Tea,999999999,999999999", "more than the limit"),
        ("2025-06-02,1,T,Tea,-1,-2", "both negative"),
        ("2025-06-02,1,T,Tea, green,1,2", "7 cells"),
    ],
)
def test_a_row_that_cannot_be_read_is_skipped_with_its_line_and_reason(row, reason):
    lines, [skipped] = read(csv_bytes(HEADER, '2025-06-02,1,T,"Two\nlines",1,2', "", row))
    assert (len(lines), skipped.line) == (1, 5)
    assert reason in skipped.reason


def test_charges_are_told_from_goods_by_name():
    charges = ["POSTAGE", "Card fee", "Next-day delivery", "Shipping (EU)", "Service Charge", "Tip"]
    goods = ["Coffee", "Postage Stamp Album", "Baby Carriage", "PG Tips", "Charger", "Bike Manual"]
    assert [name for name in charges + goods if is_charge(name)] == charges
