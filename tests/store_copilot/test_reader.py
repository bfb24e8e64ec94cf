from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from store_copilot.importing.records import Choices, Undecided, is_charge
from tenants.errors import Invalid, Refusal
from tests.store_copilot.shop import HEADER, csv_bytes
from tests.store_copilot.tills import read

ROWS = ["2025-06-02 09:15,7,T1,Café table,1,1250.50", "2025-06-14 17:40,8,J1,Jam,-2,3.00"]
CLEAN = "\n".join([HEADER, *ROWS])
RIGHT = [
    ("T1", "Café table", datetime(2025, 6, 2, 8, 15, tzinfo=UTC), 1, Decimal("1250.50")),
    ("J1", "Jam", datetime(2025, 6, 14, 16, 40, tzinfo=UTC), -2, -6),
]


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
    "time apart, as a spreadsheet writes it": dated(
        "2025-06-02 00:00:00,1899-12-30 09:15", "2025-06-14 00:00:00,17.40"
    ).replace("Date", "Date,Time"),
    "both marks": CLEAN.replace("3.00", '"3,00"'),
    "serial numbers": dated("45810.3854166667", "45822.7361111111"),
    "serial numbers apart": dated("45810,0.3854166667", "45822,5.40pm").replace(
        "Date", "Date,Time"
    ),
    "guarded codes": CLEAN.replace("T1", '="T1"'),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "totals for prices": with_columns("Qty,Net Sales", "1,1250.50", "2,-6.00"),
    "refund by type": with_columns("Qty,Price,Type", "1,1250.50,Sale", "2,3.00,Refund"),
    "discounts": with_columns("Qty,Price,Discount", "1,1300,49.50", "-2,4,25%"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(spelling):
    reading = read(SPELLINGS[spelling])
    assert [(x.sku, x.name, x.sold_at, x.quantity, x.amount) for x in reading.lines] == RIGHT
    assert reading.skipped == []


DOUBTS = {
    "can be 6 February 2025 or 2 June 2025": ("date_order", dated("02/06/2025", "03/06/2025")),
    "on line 3 is in another order": ("date_order", dated("13/06/2025", "06/14/2025")),
    "can be 25 June 2002 or 2 June 2025": ("date_order", dated("25-06-02", "25-06-14")),
    "can be 1250 or 1.250": ("decimal", with_columns("Qty,Price", '1,"1,250"', "2,3")),
    "has both": ("decimal", with_columns("Qty,Price", '"1,250",2.50', '2,"3,00"')),
    "'1.000' on line 2 can be": ("decimal", with_columns("Qty,Price", '1.000,"2,50"', "2.000,3")),
    "whole orders' totals": ("mapping", with_columns("Qty,Price,Total", "1,2,7", "1,5,7")),
    "what the column 'Amount' holds": ("mapping", CLEAN.replace("Quantity", "Amount")),
    "what the column 'Qty shipped' holds": ("mapping", CLEAN.replace("Quantity", "Qty shipped")),
    "what the column 'Cost' holds": ("mapping", CLEAN.replace("Price", "Cost")),
    "Two columns are named 'Price'": ("mapping", CLEAN.replace("Quantity", "Price")),
    "choose its encoding": ("encoding", CLEAN.encode("cp1252")),
    "not utf-8 text": ("encoding", CLEAN.encode("utf-16")),
}


@pytest.mark.parametrize("cause", DOUBTS)
def test_a_file_that_could_be_misread_gives_a_question_with_answers(cause):
    option, content = DOUBTS[cause]
    with pytest.raises(Undecided, match=cause) as raised:
        read(content)
    assert raised.value.option == option
    assert len(raised.value.answers) > 1
    assert (raised.value.layout is None) == (option == "encoding")
    assert "--" not in str(raised.value)


FAULTS = {
    "Line 3: The money is in '€'": CLEAN.replace("3.00", "€3.00"),
    "Line 2: The money is in 'USD'": with_columns("Qty,Price,Currency", "1,2,USD", "1,2,USD"),
    "Line 2 is not valid CSV": CLEAN.replace("Café", '"Café'),
    "is empty": "\n\n",
    "limit of 1,100,000 lines": CLEAN + "\n" * 1_100_000,
    "limit of 1,000,000 characters": CLEAN + "," * 1_000_000,
    "limit of 2,000 columns": HEADER + ",x" * 2000,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_file_that_no_answer_would_mend_is_refused_with_its_cause(cause):
    with pytest.raises(Refusal, match=cause) as raised:
        read(FAULTS[cause])
    assert not isinstance(raised.value, Undecided)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"encoding": "rot13"}, "not an encoding"),
        ({"date_order": "dym"}, "must be dmy or mdy or ymd"),
        ({"kind": "stock"}, "must be sales or catalogue"),
        ({"mapping": {"date": 1}}, "one heading for each field"),
        ({"mapping": {"colour": "Date"}}, "'colour' is not a field of sales"),
    ],
)
def test_a_choice_that_makes_no_sense_is_refused(choices, cause):
    with pytest.raises(Invalid, match=cause):
        read(CLEAN, **choices)


def test_an_option_settles_what_the_file_cannot():
    content = csv_bytes(HEADER, '02/06/2025,1,T1,Tea,1,"1,250"')
    [first] = read(content, date_order="dmy", decimal="point").lines
    [second] = read(content, date_order="mdy", decimal="comma").lines
    assert (first.day, first.sold_at, first.amount) == (date(2025, 6, 2), None, 1250)
    assert (second.day, second.amount) == (date(2025, 2, 6), Decimal("1.25"))
    assert read(CLEAN.encode("utf-16"), encoding="utf-16") == read(CLEAN)


@pytest.mark.parametrize(
    ("currency", "price"), [("CAD", "$3.00"), ("EUR", "3.00 €"), ("SEK", "3.00 kr"), ("XOF", "3")]
)
def test_a_shops_own_symbol_is_read(currency, price):
    [line] = read(csv_bytes(HEADER, f"2025-06-02,1,T1,Tea,1,{price}"), currency=currency).lines
    assert line.amount == 3


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2025-02-30,1,T,Tea,1,2", "The date '2025-02-30' cannot be read"),
        ("June 2025,1,T,Tea,1,2", "cannot be read"),
        ("2 June,1,T,Tea,1,2", "cannot be read"),
        ("1012,1,T,Tea,1,2", "cannot be read"),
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
    reading = read(csv_bytes(HEADER, '2025-06-02,1,T,"Two\nlines",1,2', "", row))
    [skipped] = reading.skipped
    assert (len(reading.lines), skipped.line) == (1, 5)
    assert reason in skipped.reason


def test_an_earlier_choice_settles_only_what_the_file_leaves_open():
    earlier = Choices(date_order="mdy")
    unsure = read(dated("02/06/2025", "03/06/2025"), earlier=earlier)
    assert unsure.lines[0].day == date(2025, 2, 6)
    assert unsure.notes == ["Dates were read month first, as chosen before for these headings."]
    assert read(dated("02/06/2025", "14/06/2025"), earlier=earlier).lines[0].day == date(2025, 6, 2)
    with pytest.raises(Undecided, match="another order"):
        read(dated("13/06/2025", "06/14/2025"), earlier=earlier)


def test_midnight_is_a_time_only_among_other_times():
    days = read(dated("2025-06-02 00:00:00", "2025-06-14 00:00:00")).lines
    assert [line.sold_at for line in days] == [None, None]
    timed = read(dated("2025-06-02 00:00:00", "2025-06-14 17:40:00")).lines
    assert timed[0].sold_at == datetime(2025, 6, 1, 23, tzinfo=UTC)


def test_a_missing_price_is_unknown_and_a_missing_quantity_is_one():
    reading = read("Day,Item\n2 June 2025,Tea\n")
    assert [(x.name, x.quantity, x.amount, x.price) for x in reading.lines] == [
        ("Tea", 1, None, None)
    ]
    assert reading.notes == [
        "The file has no quantity, so each row counts as one unit.",
        "The file has no price or total, so its revenue is unknown.",
    ]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Price,Tax", "5,2"),
        ("Net,VAT,Gross", "10,2,12"),
        ("Total,VAT", "12,2"),
        ("Gross,VAT", "12,2"),
        ("Subtotal,Discount,Tax,Total", "11,1,2,12"),
        ("Gross sales,Discount,Tax", "11,-1,2"),
    ],
)
def test_an_amount_is_after_discount_and_without_tax(header, cells):
    reading = read(f"Date,Item,Qty,{header}\n2025-06-02,Tea,2,{cells}")
    assert [(line.amount, line.tax) for line in reading.lines] == [(10, 2)]
    assert "tax" in reading.notes[-1]


@pytest.mark.parametrize(
    ("header", "cells", "cost"),
    [("Price,Cost", "5,3", 6), ("Total,Cost", "10,6", 6), ("Price,COGS", "5,0.00", None)],
)
def test_a_cost_is_the_whole_lines_and_zero_is_unknown(header, cells, cost):
    [line] = read(f"Date,Item,Qty,{header}\n2025-06-02,Tea,2,{cells}").lines
    assert line.cost == cost


def test_weighed_goods_keep_their_fraction():
    [line] = read("Date,Item,Qty,Price per kg\n2025-06-02,Brie,0.375 kg,20").lines
    assert (line.quantity, line.amount) == (Decimal("0.375"), Decimal("7.5"))


def test_progress_rises_to_one():
    shares = []
    read("\n".join([HEADER, *ROWS * 6000]), progress=shares.append)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-1] == 1
    assert len(set(shares)) > 4


def test_charges_are_told_from_goods_by_name():
    charges = ["POSTAGE", "Card fee", "Next-day delivery", "Shipping (EU)", "Service Charge", "Tip"]
    goods = ["Coffee", "Postage Stamp Album", "Baby Carriage", "PG Tips", "Charger", "Bike Manual"]
    assert [name for name in charges + goods if is_charge(name)] == charges
