from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from store_copilot.analytics.overview import insights
from store_copilot.importing.catalogue import import_items
from store_copilot.importing.records import Item
from store_copilot.importing.undo import undo_import
from store_copilot.models import Import, Product, SaleLine, StockMovement
from store_copilot.stock.catalogue import edit_product, product_by_sku
from store_copilot.stock.movements import change_stock
from tenants.errors import Conflict
from tenants.models import AuditEntry
from tests.store_copilot.shop import HEADER, bring, rows, sell, stock

CATALOGUE = "SKU,Name,Price,Cost,Stock"
TEA, JAM, PIE = (
    f"2025-03-03,{name}-1,{name},{name.title()},1,2.00" for name in ("TEA", "JAM", "PIE")
)


def sell_later(scope, sku, quantity):
    later = timezone.now() + timedelta(minutes=30)
    return bring(scope, HEADER, f"{later.isoformat()},{sku}-9,{sku},{sku},{quantity},2.00")


def facts(scope, sku="TEA"):
    product = product_by_sku(scope, sku)
    return product.price, product.cost, product.stock


def undo(scope, job):
    return undo_import(scope, job_id=job.pk).undoing


def test_a_catalogue_creates_and_updates_and_a_blank_wipes_nothing(scope):
    stock(scope, "Tea", "TEA", count=10, price="2")
    job = bring(scope, CATALOGUE, "tea,Green Tea,,1,", "JAM,Jam,4,,7")
    assert (job.result["imported"], job.result["new_products"]) == (2, 1)
    assert (facts(scope), facts(scope, "JAM")) == ((2, 1, 10), (4, None, 7))
    assert str(product_by_sku(scope, "TEA")) == "Green Tea (TEA)"
    [count] = rows(scope, StockMovement, batch=job.batch_id)
    assert (count.reason, count.after, count.person_id) == ("count", 7, scope.person_id)
    assert len(rows(scope, AuditEntry, action="catalogue.imported")) == 1


def test_a_dry_run_of_a_catalogue_writes_nothing(scope):
    result = import_items(scope, [Item("TEA", "Tea", stock=Decimal(3))], name="", dry_run=True)
    assert (result.new_products, result.stock_counts) == (1, 1)
    assert rows(scope, Product) == rows(scope, Import) == []


def test_the_same_stock_figures_again_leave_stock_that_has_moved(scope):
    bring(scope, CATALOGUE, "TEA,Tea,2,1,10")
    sell_later(scope, "TEA", 3)
    change_stock(scope, sku="TEA", change=1)
    again = bring(scope, CATALOGUE, "TEA,Tea,2,1,10")
    assert (again.result["imported"], again.batch_id, facts(scope)) == (0, None, (2, 1, 8))
    bring(scope, CATALOGUE, "TEA,Tea,3,1,10")
    assert facts(scope) == (3, 1, 8)


def test_a_count_announces_only_what_it_makes_low(scope, monkeypatch):
    events = []
    monkeypatch.setattr(
        "store_copilot.stock.levels.fire_event", lambda _, name: events.append(name)
    )
    stock(scope, "Tea", "TEA", count=10, reorder_level=5)
    stock(scope, "Jam", "JAM", count=3, reorder_level=5)
    events.clear()
    bring(scope, CATALOGUE, "TEA,Tea,2,1,4", "JAM,Jam,2,1,2")
    assert events == ["stock_low", "stock_low:tea"]


def test_a_product_known_by_name_takes_its_sku_and_old_files_still_find_it(scope):
    sheet = ("Date,Item,Total", "2025-03-03,green tea,2")
    bring(scope, *sheet)
    bring(scope, CATALOGUE, "T1,Green Tea,2,1,10")
    bring(scope, CATALOGUE, "T1,Sencha,2,1,10")
    assert bring(scope, *sheet).result["duplicates"] == 1
    assert sell(scope, "2025-03-03,,T1,Sencha,1,2", "2025-03-04,,T1,Sencha,1,2").imported == 1
    assert [str(each) for each in rows(scope, Product)] == ["Sencha (T1)"]


def test_two_skus_of_one_name_are_two_products(scope):
    sell(scope, "2025-03-03,1,M1,Mug,1,5")
    bring(scope, CATALOGUE, "M2,Mug,6,,3")
    assert [each.sku for each in rows(scope, Product)] == ["M1", "M2"]


@pytest.mark.parametrize(("undone", "left"), [(0, ["JAM", "JAM", "PIE"]), (1, ["JAM", "TEA"])])
def test_undoing_one_of_two_overlapping_files_leaves_the_other_whole(scope, undone, left):
    files = [bring(scope, HEADER, TEA, JAM), bring(scope, HEADER, JAM, JAM, PIE)]
    undo(scope, files.pop(undone))
    skus = {each.pk: each.sku for each in rows(scope, Product)}
    assert sorted(skus[line.product_id] for line in rows(scope, SaleLine)) == left
    assert set(skus.values()) == set(left)
    day = rows(scope, SaleLine)[0].day
    assert insights(scope, start=day, end=day).revenue == 2 * len(left)
    undo(scope, files[0])
    assert rows(scope, SaleLine) == rows(scope, Product) == rows(scope, Import) == []
    assert len(rows(scope, AuditEntry, action="import.undone")) == 2


def test_a_file_within_another_keeps_its_sales_and_a_repeat_keeps_none(scope):
    whole, repeat = (bring(scope, HEADER, TEA, JAM) for _ in range(2))
    bring(scope, HEADER, JAM)
    with pytest.raises(Conflict, match="nothing to undo"):
        undo(scope, repeat)
    counts = undo(scope, whole)
    assert (counts["sales_removed"], counts["sales_kept"]) == (1, 1)


def test_undoing_sales_gives_their_stock_back(scope):
    bring(scope, CATALOGUE, "TEA,Tea,2,1,10")
    sold = sell_later(scope, "TEA", 3)
    assert facts(scope)[2] == 7
    undo(scope, sold)
    assert facts(scope)[2] == 10


def test_undoing_a_catalogue_keeps_the_sales_and_deliveries_since(scope):
    bring(scope, CATALOGUE, "TEA,Tea,2,,10")
    wrong = bring(scope, CATALOGUE, "TEA,Tea,9,8,50", "JAM,Jam,4,1,5", "PIE,Pie,4,1,5")
    change_stock(scope, sku="TEA", change=6)
    sell_later(scope, "TEA", 3)
    pies = sell_later(scope, "PIE", 1)
    assert undo(scope, wrong)["products_removed"] == 1
    assert (facts(scope), facts(scope, "PIE")) == ((2, None, 13), (None, None, None))
    undo(scope, pies)
    assert [each.sku for each in rows(scope, Product)] == ["TEA"]


def test_undoing_an_earlier_catalogue_leaves_what_a_later_one_said(scope):
    stock(scope, "Tea", "TEA", count=10, price="2")
    first = bring(scope, CATALOGUE, "TEA,Tea,3,1,20", "JAM,Jam,4,1,5")
    change_stock(scope, sku="TEA", change=-1)
    second = bring(scope, CATALOGUE, "TEA,Tea,3,,30", "JAM,Jam,,,")
    undo(scope, first)
    assert (facts(scope), facts(scope, "JAM")) == ((3, None, 30), (None, None, None))
    undo(scope, second)
    assert (facts(scope), len(rows(scope, Product))) == ((2, None, 9), 1)


def test_a_count_by_hand_outlasts_the_undo_of_an_earlier_catalogue(scope):
    job = bring(scope, CATALOGUE, "TEA,Tea,2,1,10")
    change_stock(scope, sku="TEA", set_to=4)
    undo(scope, job)
    assert facts(scope)[2] == 4


def test_undoing_a_catalogue_keeps_a_new_product_that_was_edited_since(scope):
    job = bring(scope, CATALOGUE, "TEA,Tea,2,1,10", "JAM,Jam,4,1,5")
    edit_product(scope, sku="TEA", supplier="Leaf & Co")
    assert undo(scope, job)["products_removed"] == 1
    assert [(each.sku, each.supplier) for each in rows(scope, Product)] == [("TEA", "Leaf & Co")]
