"""Generated sales, written as tills and spreadsheets of several countries write them."""

import csv
import io
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import format_currency, format_decimal, get_decimal_symbol
from hypothesis import given
from hypothesis import strategies as st

from store_copilot.importing.jobs import import_file
from store_copilot.importing.records import Undecided
from store_copilot.importing.undo import undo_import
from store_copilot.models import SaleLine
from tenants.errors import Invalid, TooLarge
from tenants.scope import Scope
from tests.properties.seeded import seeded
from tests.store_copilot.shop import rows
from tests.store_copilot.tills import export, read, saved, workbook

HEADER = ["Date", "Product", "Quantity", "Unit Price"]
NAMES = ["Tea", "Café crème", 'Pizza 12" large', "Salt, fine; 1|2", "Total Greek Yoghurt"]
DATES = {
    **dict.fromkeys(["%d/%m/%Y", "%d.%m.%y", "%d-%m-%Y 14:05", "%d %b %Y"], "dmy"),
    **dict.fromkeys(["%m/%d/%Y", "%m/%d/%y 2:05 PM", "%B %d, %Y"], "mdy"),
    **dict.fromkeys(["%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT14:05:00Z"], "ymd"),
}


class Sale(NamedTuple):
    day: date
    name: str
    quantity: Decimal
    price: Decimal

    def figures(self):
        return self.day, self.name, self.quantity, self.quantity * self.price


class Notation(NamedTuple):
    dates: str = "%Y-%m-%d"
    locale: str = "en_GB"
    money: str = "standard"
    separator: str = ","
    quoting: int = csv.QUOTE_MINIMAL
    ending: str = "\n"
    encoding: str = "utf-8"
    columns: tuple = (0, 1, 2, 3)
    title: bool = False

    def write(self, sales):
        table = [HEADER, *map(self._cells, sales)]
        layout = {"delimiter": self.separator, "quoting": self.quoting}
        writer = csv.writer(text := io.StringIO(), lineterminator=self.ending, **layout)
        writer.writerows([["Sales report"], []] * self.title)
        writer.writerows([row[at] for at in self.columns] for row in table)
        return text.getvalue().encode(self.encoding)

    def answers(self):
        """What an owner who knows the file says to each question."""
        mark = "point" if get_decimal_symbol(self.locale) == "." else "comma"
        return {"date_order": DATES[self.dates], "decimal": mark, "encoding": self.encoding}

    def _cells(self, sale):
        price = format_decimal(sale.price, locale=self.locale)
        if self.money:
            price = format_currency(sale.price, "EUR", locale=self.locale, format_type=self.money)
        quantity = format_decimal(sale.quantity, locale=self.locale)
        return [sale.day.strftime(self.dates), sale.name, quantity, price]


def decimals(low, high, places):
    return st.integers(low, high).map(lambda number: Decimal(number).scaleb(-places))


sales = st.builds(
    Sale,
    st.dates(date(2024, 1, 1), date(2025, 12, 31)),
    st.sampled_from(NAMES),
    (decimals(-3, 12, 0) | decimals(1, 3000, 0) | decimals(1, 3000, 3)).filter(bool),
    decimals(1, 999, 2) | decimals(1, 999_999, 2),
)
notations = st.builds(
    Notation,
    st.sampled_from(list(DATES)),
    st.sampled_from(["en_GB", "de_DE", "fr_FR", "de_CH", "nl_NL", "sv_SE", "en_IN"]),
    st.sampled_from(["", "standard"]),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.permutations(range(4)),
    st.booleans(),
)


def figures(reading):
    assert reading.skipped == []
    return [(x.day, x.name, x.quantity, x.amount) for x in reading.lines]


def answered(content, answers, **chosen):
    try:
        return read(content, currency="EUR", **chosen)
    except Undecided as doubt:
        if doubt.option in chosen:
            raise
        return answered(content, answers, **chosen, **{doubt.option: answers[doubt.option]})


@seeded(200)
@given(st.lists(sales, min_size=1, max_size=6), notations)
def test_a_file_gives_its_sales_or_asks_and_never_guesses_wrongly(sales, notation):
    reading = answered(notation.write(sales), notation.answers())
    assert figures(reading) == [sale.figures() for sale in sales]


@seeded(25)
@given(st.lists(sales, min_size=1, max_size=6))
def test_a_workbook_gives_its_sales_with_no_question(sales):
    cells = [[datetime.fromordinal(x.day.toordinal()), *x[1:]] for x in sales]
    reading = read(saved(workbook(Sales=[HEADER, *cells])))
    assert figures(reading) == [sale.figures() for sale in sales]


WHOLE_FILES = [
    *(export(name).encode() for name in ("shopify-orders", "square-sales", "loyverse-items")),
    saved(workbook(Sales=[HEADER, [date(2025, 6, 2), "Tea", 2, 1.5]])),
]


@seeded(200)
@given(st.sampled_from(WHOLE_FILES), st.data())
def test_a_damaged_file_is_refused_or_its_rows_are_accounted_for(content, data):
    at = data.draw(st.integers(0, len(content)))
    end = at + data.draw(st.sampled_from([0, 1, 1, 20, len(content)]))
    inserted = data.draw(st.binary(max_size=2) | st.text('",\n-.09e', max_size=3).map(str.encode))
    try:
        reading = read(content[:at] + inserted + content[end:], currency="USD")
    except (Invalid, TooLarge) as refusal:
        reasons = [str(refusal)]
    else:
        reasons = [each.reason for each in reading.skipped]
    assert all(reason.endswith(".") and " " in reason for reason in reasons)


def on_record(scope):
    return Counter((x.day, x.quantity, x.amount) for x in rows(scope, SaleLine))


@seeded(8)
@given(st.lists(sales, min_size=2, max_size=6), notations, notations)
def test_the_same_sales_in_another_notation_add_nothing(make_tenant, sales, first, second):
    scope = Scope(make_tenant(currency="EUR").id)
    sales += sales[:1]  # Two sales may be alike.
    # A line with no order number is known by its time, which the notation of dates holds.
    for part, notation in ((sales[:2], first), (sales, second._replace(dates=first.dates))):
        import_file(scope, content=notation.write(part), **notation.answers())
    again, _ = import_file(scope, content=first.write(sales), **first.answers())
    assert (again.imported, again.duplicates) == (0, len(sales))
    assert on_record(scope) == Counter((x.day, x.quantity, x.quantity * x.price) for x in sales)


def shopify_order(refunded):
    """Its total is 55.00, with the tax."""
    header, *order = export("shopify-orders").splitlines()[:3]
    return "\n".join([header, *order]).replace(",11.00,", f",{refunded},").encode()


def takings(scope):
    return sum(line.amount + line.tax for line in rows(scope, SaleLine))


@seeded(8)
@given(st.lists(decimals(0, 5500, 2), min_size=2, max_size=4))
def test_shopify_exports_in_any_order_count_each_refund_once(make_tenant, refunded):
    scope = Scope(make_tenant(currency="USD").id)
    for each in refunded:
        import_file(scope, content=shopify_order(each))
    assert takings(scope) == 55 - max(refunded)
    again, job = import_file(scope, content=shopify_order(max(refunded)))
    assert (again.imported, job.batch_id) == (0, None)


def test_undoing_a_shopify_export_leaves_the_refunds_of_the_others(make_tenant):
    scope = Scope(make_tenant(currency="USD").id)
    first, _, third = (import_file(scope, content=shopify_order(x))[1] for x in (11, 22, 33))
    undo_import(scope, job_id=first.pk)
    assert takings(scope) == 55 - 33
    undo_import(scope, job_id=third.pk)
    assert takings(scope) == 55 - 22
