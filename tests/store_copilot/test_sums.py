"""The sums that reports read, against the same figures worked out from the lines in Python."""

import random
from collections import Counter
from datetime import date
from decimal import Decimal

import pytest

from store_copilot.analytics.sales import totals, units_by_product
from store_copilot.analytics.selection import Selection
from store_copilot.analytics.windows import Window
from store_copilot.models import Product, ProductDay, SaleLine, ShopHour
from store_copilot.sales import settle_sales
from tenants.scope import scoped
from tests.store_copilot.lines import change, line, record
from tests.store_copilot.shop import rows

DAYS = Window(date(2025, 3, 28), date(2025, 3, 31))  # The clocks go forward on the 30th.


def random_lines(seed, count=300):
    chance = random.Random(seed)

    def money():
        return chance.choice([None, *(Decimal(chance.randint(-300, 2000)) / 100 for _ in "abc")])

    return [
        line(
            f"2025-03-{chance.randint(28, 31)}{chance.choice(['', ' 00:10', ' 09:59', ' 23:50'])}",
            chance.choice(["TEA", "JAM", "BRIE", "POST"]),
            chance.choice([1, 2, -1, 0.25]),
            money(),
            str(chance.randint(1, 12)),
            location=chance.choice(["", "Camden", "Soho"]),
            cost=money(),
            tax=money(),
            discount=money(),
        )
        for _ in range(count)
    ]


def added(found, key, **figures):
    sums = Counter()
    for each in found:
        for name, figure in figures.items():
            sums[name, *key(each)] += figure(each) or 0
    return {name: total for name, total in sums.items() if total}


def assert_sums_equal_lines(scope):
    lines, zone = rows(scope, SaleLine), scope.tenant.zone
    shared = {
        "lines": lambda x: 1,
        "unpriced": lambda x: x.amount is None,
        "quantity": lambda x: x.quantity,
        "amount": lambda x: x.amount,
        "refunded": lambda x: max(x.quantity, x.discount or 0) <= 0 and -min(x.amount or 0, 0),
        "discount": lambda x: x.discount,
        "tax": lambda x: x.tax,
    }
    costs = {
        "cost": lambda x: x.amount is not None and x.cost,
        "costed_amount": lambda x: x.cost is not None and x.amount,
        "uncosted_quantity": lambda x: x.amount is not None and x.cost is None and x.quantity,
    }

    def kept(model, key, names):
        figures = {name: lambda x, name=name: getattr(x, name) for name in names}
        return added(rows(scope, model), key, **figures)

    def by_product(x):
        return x.day, x.location, x.product_id

    def by_hour(x):
        return x.day, x.location, x.sold_at and x.sold_at.astimezone(zone).hour

    assert kept(ProductDay, by_product, shared | costs) == added(
        lines, by_product, **shared, **costs
    )
    assert kept(ShopHour, lambda x: (x.day, x.location, x.hour), shared) == added(
        lines, by_hour, **shared
    )
    paid = [x for x in lines if (x.quantity if x.amount is None else x.amount) > 0]
    assert totals(scope, DAYS).orders == len({(x.day, x.location, x.order) for x in paid}) > 0


def test_sums_equal_the_lines_after_adding_more_and_after_deleting(scope, outsider):
    for seed in range(2):
        record(scope, *random_lines(seed))
        assert_sums_equal_lines(scope)
    with scoped(scope):
        SaleLine.objects.filter(day=DAYS.start).delete()
        SaleLine.objects.filter(day=DAYS.end, location="Soho").delete()
        settle_sales(scope, days=[DAYS.start, DAYS.end], product_ids=())
    assert_sums_equal_lines(scope)
    assert totals(outsider, Window(date(2025, 3, 3), date(2025, 3, 3))).revenue == 99_000


@pytest.mark.parametrize("of", [Selection(), Selection(category="Drinks")])
def test_an_order_that_spans_two_hours_and_two_products_is_one(scope, of):
    record(
        scope,
        line("2025-03-28 09:59", "TEA", 1, 2, "7"),
        line("2025-03-28 10:01", "COLA", 1, 2, "7"),
        line("2025-03-28 10:01", "COLA", 1, 2, "7", location="Soho"),
    )
    for sku in ("TEA", "COLA"):
        change(scope, sku, category="Drinks")
    assert totals(scope, DAYS, of).orders == 2


def test_a_product_that_becomes_a_charge_leaves_the_units_at_once(scope):
    record(scope, line("2025-03-28", "TEA", 5, 10), line("2025-03-29", "TEA", -1, -2))
    record(scope, line("2025-03-28", "WRAP", 3, 3))
    change(scope, "WRAP", is_charge=True)
    (tea,) = rows(scope, Product, sku="TEA")
    assert units_by_product(scope, DAYS) == {tea.pk: 4}
    assert (totals(scope, DAYS).units, totals(scope, DAYS).revenue) == (4, 11)
