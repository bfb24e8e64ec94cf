"""Files from different tills or locations look alike by chance, and must not be taken for one."""

from datetime import date

import pytest

from store_copilot.importing.records import Undecided
from store_copilot.models import SaleLine
from tests.store_copilot.shop import HEADER, rows, sell
from tests.store_copilot.sync.till import revenue
from tests.store_copilot.test_later_exports import locations, names

BY_STORE = "Date,Item,Qty,Total,Store"


def sheet(store, *items):
    return [f"2025-03-0{day},{item},{store}" for day in (3, 4, 5) for item in items]


def till(day, hour, quantity):
    return [f"2025-03-0{day} {hour}:0{n},{day}0{n},TEA,Tea,{quantity},2.00" for n in range(4)]


def test_two_locations_that_sell_much_the_same_stay_two(scope):
    sell(scope, *sheet("North", "Tea,1,2", "Tea,1,2", "Pie,1,3"), header=BY_STORE)
    sell(scope, *sheet("South", "Tea,1,2", "Tea,1,2", "Tea,1,2", "Pie,1,3"), header=BY_STORE)
    assert (revenue(scope), locations(scope)) == (48, {"North", "South"})


def test_a_location_with_no_numbers_or_times_is_still_known_by_its_whole_days(scope):
    sell(scope, *sheet("North", "Tea,1,2", "Pie,1,3"), header=BY_STORE)
    later = *sheet("Quay", "Tea,1,2", "Pie,1,3"), "2025-03-05,Jam,1,4,Quay"
    sell(scope, *later, header=BY_STORE)
    assert (revenue(scope), locations(scope)) == (19, {"Quay"})


def test_another_locations_product_at_the_same_price_is_no_new_name(scope):
    sell(scope, *sheet("North", "Brownie,1,2", "Pie,1,3"), header=BY_STORE)
    sell(scope, *sheet("South", "Flapjack,1,2", "Pie,5,15"), header=BY_STORE)
    assert (revenue(scope), names(scope)) == (66, ["Brownie", "Flapjack", "Pie"])


@pytest.mark.parametrize("step", [1, -1], ids=["in turn", "the later first"])
@pytest.mark.parametrize("stores", [("", ""), ("North", "South")])
def test_another_tills_number_on_another_day_is_no_corrected_date(scope, stores, step):
    sold = {
        stores[0] + " ": [(1, 9, 1), (3, 1, 1), (3, 2, 2), (3, 3, 3), (6, 8, 1)],
        stores[1]: [(2, 20, 1), (5, 1, 1), (5, 2, 4), (5, 3, 5), (7, 21, 1)],
    }
    for store, orders in list(sold.items())[::step]:
        lines = (f"2025-03-0{day},{number},TEA,Tea,{n},1,{store}" for day, number, n in orders)
        sell(scope, *lines, header=f"{HEADER},Store")
    days = sorted(x.day for x in rows(scope, SaleLine, order="1"))
    assert (revenue(scope), days) == (20, [date(2025, 3, 3), date(2025, 3, 5)])


def test_a_location_keeps_the_day_of_an_order_whose_number_and_lines_another_has(scope):
    for store, days in ("North", (1, 3, 9)), ("South", (2, 5, 8)):
        lines = (f"2025-03-0{day},{n},TEA,Tea,1,1,{store}" for n, day in enumerate(days))
        sell(scope, *lines, header=f"{HEADER},Store")
    assert sorted(x.day.day for x in rows(scope, SaleLine)) == [1, 2, 3, 5, 8, 9]


@pytest.mark.parametrize("more", [[], till(4, 10, 1)], ids=["the same days", "a further day"])
def test_a_tills_next_export_leaves_the_orders_that_another_till_added(scope, more):
    sell(scope, *till(3, 10, 1))
    sell(scope, *till(3, 11, 2), overlap="add")
    sell(scope, *till(3, 10, 1)[:3], till(3, 10, 5)[3], *more)
    assert revenue(scope) == 32 + 2 * len(more)


def test_another_tills_numbers_are_a_question_though_the_files_other_days_are_on_record(scope):
    sell(scope, *till(2, 11, 2), *till(3, 11, 2))
    sell(scope, *till(4, 10, 1))
    with pytest.raises(Undecided, match="another till"):
        sell(scope, *till(2, 11, 2), *till(3, 11, 2), *till(4, 11, 2))
