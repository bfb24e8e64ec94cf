"""A shop uploads every week, and each export may correct the ones before it."""

import json
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.utils import timezone

from store_copilot.analytics.coverage import Coverage
from store_copilot.importing.jobs import import_file
from store_copilot.importing.records import Undecided
from store_copilot.importing.undo import undo_import
from store_copilot.models import Product, SaleLine, ShopHour
from store_copilot.stock.catalogue import edit_product
from tests.store_copilot.shop import HEADER, bring, rows, sell, stock
from tests.store_copilot.sync.till import revenue
from tests.store_copilot.tills import TILL_FILES, export

PLAIN = "Date,Item,Qty,Total"
LOYVERSE = export("loyverse-sales").splitlines()[0]


def upload(scope, name, *replaced, **options):
    text = export(name).replace(*replaced) if replaced else export(name)
    return import_file(scope, content=text.encode(), **options)


def names(scope):
    return sorted(each.name for each in rows(scope, Product))


def locations(scope):
    [found] = {frozenset(x.location for x in rows(scope, model)) for model in (SaleLine, ShopHour)}
    return found


def receipt(day, number, net, status="Closed"):
    return (
        f"{day}/10/2026 10:00,{number},Sale,Deli,1,Brie,,,1.000,{net},0.00,{net},0.00,0.00,0.00,,"
        f"POS 1,Harbour,Owner,,,,{status}"
    )


def test_a_later_shopify_export_ends_at_the_total_of_its_preview(scope):
    upload(scope, "shopify-orders-first")
    told = upload(scope, "shopify-orders-later", dry_run=True)[0]
    assert revenue(scope) == 195
    tallies = [(x.orders, x.amount) for x in vars(told.changes).values() if hasattr(x, "orders")]
    assert tallies == [(1, 25), (2, -46), (1, -45), (0, 0), (0, 0)]
    assert (told.net_total, told.changes.revenue_after, told.skipped_total) == (129, 129, 0)
    result, job = upload(scope, "shopify-orders-later")
    assert (result.changes, revenue(scope)) == (told.changes, 129)
    undo_import(scope, job_id=job.pk)
    assert revenue(scope) == 195


def test_an_older_export_undoes_no_correction_and_counts_once_the_later_is_undone(scope):
    _, later = upload(scope, "shopify-orders-later")
    result, _ = upload(scope, "shopify-orders-first")
    assert (revenue(scope), result.imported, result.changes.outdated.orders) == (129, 0, 3)
    undo_import(scope, job_id=later.pk)
    assert revenue(scope) == 195


def test_the_command_tells_what_changes(tenant, capsys):
    for name, option in (("first", "--json"), ("later", "--dry-run")):
        path = TILL_FILES / f"shopify-orders-{name}.csv"
        call_command("import_store", path, "--tenant", tenant.slug, option)
    first, later = capsys.readouterr().out.split("Period")
    assert json.loads(first)["changes"]["revenue_after"] == "195.00"
    assert "Orders changed: 2 (-£46.00)\nOrders removed: 1 (-£45.00)" in later
    assert "Insights would show for the period: £129.00" in later


def test_an_export_of_the_last_weeks_corrects_them_and_leaves_the_earlier_ones(scope):
    sell(scope, receipt(13, 1, 5), receipt(20, 2, 7), receipt(21, 3, 9), header=LOYVERSE)
    later = receipt(20, 2, 7, "Cancelled"), receipt(21, 3, 4), receipt(28, 4, 1)
    result = sell(scope, *later, header=LOYVERSE)
    assert (result.changes.revenue_after, result.skipped_total, revenue(scope)) == (5, 7, 10)


def test_a_cancellation_counts_even_in_an_export_of_an_earlier_week(scope):
    sell(scope, receipt(13, 1, 5), receipt(28, 2, 7), header=LOYVERSE)
    sell(scope, receipt(13, 1, 5, "Cancelled"), header=LOYVERSE)
    assert revenue(scope) == 7


def test_the_owner_can_say_that_an_export_of_an_earlier_week_is_the_later_one(scope):
    sell(scope, receipt(13, 1, 5), receipt(28, 2, 7), header=LOYVERSE)
    assert sell(scope, receipt(13, 1, 4), header=LOYVERSE, dry_run=True).changes.outdated.orders
    sell(scope, receipt(13, 1, 4), header=LOYVERSE, overlap="replace")
    assert revenue(scope) == 11


def test_stock_follows_a_corrected_sale_and_the_first_file_again_changes_nothing(scope):
    stock(scope, "Tea", "TEA", count=40)
    at = (timezone.now() + timedelta(minutes=5)).isoformat()
    for quantity, left in [(10, 30), (7, 33), (10, 33)]:
        sell(scope, f"{at},1,TEA,Tea,{quantity},2.00")
        assert rows(scope, Product)[0].stock == left


def test_a_product_renamed_by_hand_keeps_its_sales(scope):
    upload(scope, "square-first")
    edit_product(scope, sku="CAPUCINO", name="Cappuccino")
    upload(scope, "square-later")
    assert (revenue(scope), names(scope)) == (107, ["Cappuccino", "Scone"])


@pytest.mark.parametrize("step", [1, -1], ids=["in turn", "the later first"])
def test_a_product_renamed_at_the_till_keeps_its_sales_and_takes_the_later_name(scope, step):
    for given in [("square-first",), ("square-later", "Capucino", "Frothy coffee")][::step]:
        result, _ = upload(scope, *given)
    assert (revenue(scope), names(scope)) == (107, ["Frothy coffee", "Scone"])
    assert "taken for the same product" in result.notes[-1]


@pytest.mark.parametrize("step", [1, -1], ids=["in turn", "the later first"])
def test_a_location_renamed_at_the_till_keeps_its_sales_and_takes_the_later_name(scope, step):
    for given in [("square-first",), ("square-later", ",Main,", ",Quay,")][::step]:
        upload(scope, *given)
    assert (revenue(scope), locations(scope)) == (107, {"Quay"})


def test_an_undo_takes_new_names_back(scope):
    upload(scope, "square-first")
    text = export("square-later").replace(",Main,", ",Quay,").replace("Capucino", "Latte")
    header, *lines = text.splitlines()
    undo_import(scope, job_id=bring(scope, header, *lines[5:10], *lines[15:]).pk)
    assert (revenue(scope), names(scope), locations(scope)) == (
        100,
        ["Capucino", "Scone"],
        {"Main"},
    )


def test_a_sale_corrected_to_another_product_renames_nothing(scope):
    sell(scope, "2025-03-03,1,,Tea,1,2.00")
    sell(scope, "2025-03-03,1,,Scone,1,2.00")
    assert (revenue(scope), names(scope)) == (2, ["Scone", "Tea"])


def test_locations_that_differ_in_letter_case_are_one(scope):
    upload(scope, "locations-by-case")
    sell(scope, "2026-12-23,Bun,2,1.50,high  ST", header="Date,Item,Qty,Price,Store")
    assert locations(scope) == {"High St"}


@pytest.mark.parametrize("step", [1, -1], ids=["in turn", "the later first"])
def test_an_order_whose_date_was_corrected_counts_once(scope, step):
    first = ["2025-03-03,1,TEA,Tea,1,2", "2025-03-05,2,JAM,Jam,1,4", "2025-03-08,3,TEA,Tea,1,2"]
    later = [first[0], "2025-03-06,2,JAM,Jam,1,4", first[2], "2025-03-09,4,TEA,Tea,1,2"]
    for lines in [first, later][::step]:
        sell(scope, *lines)
    assert (revenue(scope), rows(scope, SaleLine, order="2")[0].day.day) == (10, 6)


def test_an_order_that_a_file_lacks_stays_until_the_owner_says_that_it_was_deleted(scope):
    lines = [f"2025-03-0{day},{day},TEA,Tea,{day},1.00" for day in (1, 2, 3)]
    sell(scope, *lines)
    changes = sell(scope, lines[0], lines[2]).changes
    assert (changes.missing.orders, changes.missing.amount, changes.revenue_after) == (1, 2, 6)
    sell(scope, lines[0], lines[2], overlap="mirror")
    assert revenue(scope) == 4


def test_an_order_with_a_row_that_cannot_be_read_replaces_nothing(scope):
    sell(scope, "2025-03-03,1,TEA,Tea,1,2.00", "2025-03-03,1,JAM,Jam,1,4.00")
    sell(scope, "2025-03-03,1,TEA,Tea,1,2.00", "2025-03-03,1,JAM,Jam,one,4.00")
    assert revenue(scope) == 6


def test_a_later_export_with_fewer_columns_loses_no_figure(scope):
    sell(scope, "2025-03-03 09:00,1,TEA,Tea,2,2.00,0.50", header=f"{HEADER},Unit Cost")
    sell(scope, "2025-03-03,1,TEA,2", "2025-03-04,2,TEA,1", header="Date,Order,SKU,Quantity")
    line = rows(scope, SaleLine, order="1")[0]
    assert (line.amount, line.cost, line.sold_at.hour) == (4, 1, 9)


def test_a_refund_under_its_sales_number_does_not_replace_the_sale(scope):
    sale, refund = "2025-03-03 09:00,7,TEA,Tea,3,2.00", "2025-03-03 15:00,7,TEA,Tea,-1,2.00"
    for lines in [sale], [refund], [sale, refund]:
        sell(scope, *lines)
    assert revenue(scope) == 4


def test_another_till_with_the_same_numbers_is_a_question(scope):
    sell(scope, *(f"2025-03-03 09:0{n},{n},TEA,Tea,1,2.00" for n in range(4)))
    other = [f"2025-03-03 11:0{n},{n},TEA,Tea,2,2.00" for n in range(4)]
    with pytest.raises(Undecided, match="another till"):
        sell(scope, *other)
    assert revenue(scope) == 8
    sell(scope, *other, overlap="add")
    assert revenue(scope) == 24


def test_a_sale_exported_with_and_without_its_number_counts_once(scope):
    sell(scope, "2025-03-03 09:00,1,TEA,Tea,1,2.00")
    sell(scope, "2025-03-03 09:00,Tea,1,2.00", "2025-03-03 10:00,Tea,1,2.00", header=PLAIN)
    assert revenue(scope) == 4


@pytest.mark.parametrize(("answer", "total"), [("replace", 14), ("keep", 17), ("add", 24)])
def test_days_with_no_order_numbers_that_differ_are_a_question(scope, answer, total):
    sell(scope, "2025-03-01,Tea,1,2", "2025-03-02,Tea,1,2", "2025-03-02,Jam,10,10", header=PLAIN)
    later = "2025-03-02,Tea,1,2", "2025-03-02,Jam,7,7", "2025-03-03,Pie,1,3"
    with pytest.raises(Undecided, match=r"£10\.00 is only on record, and £7\.00 only") as doubt:
        sell(scope, *later, header=PLAIN)
    assert (doubt.value.option, revenue(scope), len(names(scope))) == ("overlap", 14, 2)
    sell(scope, *later, header=PLAIN, overlap=answer)
    assert revenue(scope) == total


def test_days_with_no_order_numbers_that_only_grew_are_no_question(scope):
    morning, noon, evening = (f"2025-03-02 {hour}:00,Tea,1,2" for hour in ("09", "12", "18"))
    for lines in [noon], [evening], [morning, noon], [morning, noon, evening], [morning]:
        sell(scope, *lines, header=PLAIN)
    assert revenue(scope) == Decimal(6)


def test_a_mistyped_year_is_told_and_makes_no_file_the_latest(scope):
    result = sell(scope, "2025-03-03,1,TEA,Tea,10,1", "2152-03-04,2,TEA,Tea,1,1")
    assert result.notes[-1].startswith("The sales have 1 row dated in the future")
    sell(scope, "2025-03-03,1,TEA,Tea,7,1", "2025-03-10,3,TEA,Tea,1,1")
    assert revenue(scope) == 9


@pytest.mark.parametrize("step", [1, -1])
def test_a_file_of_refunds_adds_to_the_sales_that_have_its_numbers(scope, step):
    for row in ["2025-03-03,1,TEA,Tea,3,2.00", "2025-03-03,1,TEA,Tea,-1,2.00"][::step]:
        bring(scope, "Date,Order,SKU,Product,Qty,Price", row)
    assert sum(line.amount for line in rows(scope, SaleLine)) == 4


def test_a_mistyped_year_makes_no_days_of_zero(scope):
    bring(scope, "Date,Order,SKU,Qty,Price", "2025-03-03,1,TEA,1,2", "2052-03-04,2,TEA,1,2")
    assert not Coverage.of(scope).has(date(2025, 3, 10))
