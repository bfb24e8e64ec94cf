from datetime import UTC, date, datetime

import time_machine

from store_copilot.analytics.overview import insights
from store_copilot.analytics.windows import Window
from store_copilot.demo.shop import seed_demo_shop
from store_copilot.domain import STORE
from store_copilot.models import Import, Product
from store_copilot.stock.catalogue import product_by_sku
from store_copilot.stock.movements import change_stock
from tenants.scope import Scope
from tests.store_copilot.shop import rows


def on(day):
    return time_machine.travel(datetime(2025, 4, day, 12, tzinfo=UTC))


def test_the_demo_has_a_catalogue_and_ninety_days_and_is_seeded_once(scope):
    with on(10):
        seed_demo_shop(scope)
        seed_demo_shop(scope)
        found = insights(scope, date(2025, 1, 11))
        assert STORE.suggestions(scope)[0] == "What sold best last week?"
    assert (len(rows(scope, Product)), len(found.categories), len(rows(scope, Import))) == (
        36,
        6,
        1,
    )
    assert found.data_period == Window(date(2025, 1, 11), date(2025, 4, 10))
    assert all(point.revenue > 0 for point in found.trend)
    assert 0 < found.refunds < found.revenue / 100
    assert found.units > 2 * found.orders
    saturdays, sundays = (sum(point.revenue for point in found.trend[at::7]) for at in (0, 1))
    assert saturdays > sundays


def test_topping_up_gives_the_same_sales_as_a_fresh_seed_and_keeps_stock(scope, make_tenant):
    fresh = Scope(make_tenant().id)
    with on(10):
        seed_demo_shop(scope)
    change_stock(scope, sku="DRK-001", set_to=7)
    with on(15):
        seed_demo_shop(scope)
        seed_demo_shop(fresh)
        assert insights(scope).trend == insights(fresh).trend
        assert insights(scope).data_period.end == date(2025, 4, 15)
    assert product_by_sku(scope, "DRK-001").stock == 7
