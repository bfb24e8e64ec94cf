from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
import time_machine

from store_copilot.analytics.numbers import format_money
from store_copilot.analytics.overview import insights
from store_copilot.analytics.windows import Window, resolve_window
from tenants.scope import Scope
from tests.store_copilot.shop import sell

MARCH = date(2025, 3, 1), date(2025, 3, 31)


def window(start, end):
    return Window(date.fromisoformat(start), date.fromisoformat(end))


def test_revenue_is_net_of_refunds_and_holds_postage_and_nothing_of_another_shop(shop):
    found = insights(shop, *MARCH)
    assert (found.revenue, found.refunds) == (Decimal("33.50"), Decimal("4.00"))
    assert (found.units, found.orders, found.average_order) == (10.25, 2, Decimal("16.75"))
    assert [(each.sku, each.units, each.revenue) for each in found.top_sellers] == [
        ("JAM", 4, 16),
        ("TEA", 6, 12),
        ("BRIE", 0.25, 2.5),
    ]
    assert found.data_period == window("2025-02-01", "2025-03-06")


def test_categories_and_trend_add_up_to_the_revenue(shop):
    found = insights(shop, *MARCH)
    assert [(each.name, each.revenue) for each in found.categories] == [
        ("Pantry", 16),
        ("Drinks", 12),
        ("Postage, fees and adjustments", 3),
        ("Uncategorised", 2.5),
    ]
    assert [point.revenue for point in found.trend] == [0, 0, 32, 0, 5.5, -4]


def test_a_month_is_compared_with_the_month_before_only_if_the_data_covers_it(shop):
    march = insights(shop, *MARCH)
    assert march.previous.window == window("2025-02-01", "2025-02-06")
    assert (march.previous.revenue, march.changes.revenue) == (10, 235)
    longer = insights(shop, date(2025, 2, 15), date(2025, 3, 31))
    assert (longer.previous.revenue, longer.changes.revenue) == (10, None)
    assert insights(shop, date(2025, 2, 1), date(2025, 2, 28)).previous is None


def test_unknown_stock_is_never_low(shop):
    found = insights(shop)
    assert ([item.sku for item in found.low_stock], found.unknown_stock) == (["JAM", "TEA"], 1)


def test_orders_are_unknown_without_order_numbers(scope):
    sell(scope, "2025-03-03,,TEA,Tea,1,2.00")
    assert insights(scope, *MARCH).orders is None


def test_an_empty_shop_has_zeros_and_no_data_period(scope, outsider):
    found = insights(scope)
    assert (found.has_sales, str(found.revenue), found.data_period) == (False, "0.00", None)
    assert (found.trend, found.window.end) == ((), scope.tenant.today())


def test_fractions_of_a_penny_are_rounded_once_at_the_end(scope):
    sell(scope, *["2025-03-03,1,PIN,Pin,1,0.004"] * 4)
    assert insights(scope, *MARCH).revenue == Decimal("0.02")


@pytest.mark.parametrize(
    ("zone", "moment", "day"),
    [
        ("Europe/London", "2025-03-29T23:30:00Z", "2025-03-29"),
        ("Europe/London", "2025-03-30T23:30:00Z", "2025-03-31"),  # The clocks went forward.
        ("Europe/London", "2025-10-25T23:30:00Z", "2025-10-26"),
        ("Europe/London", "2025-10-26T23:30:00Z", "2025-10-26"),  # A day of 25 hours.
        ("Europe/London", "2025-03-30 01:30", "2025-03-30"),  # A time that never was.
        ("Europe/London", "2025-10-26 01:30", "2025-10-26"),  # A time that came twice.
        ("Pacific/Auckland", "2025-03-31T11:00:00Z", "2025-04-01"),
        ("America/Los_Angeles", "2025-04-01T06:59:59Z", "2025-03-31"),
        ("America/Los_Angeles", "2025-04-01 00:00", "2025-04-01"),
    ],
)
def test_a_sale_falls_on_the_shops_own_day(make_tenant, zone, moment, day):
    scope = Scope(make_tenant(timezone=zone).id)
    sell(scope, f"{moment},1,TEA,Tea,1,2.00")
    found = insights(scope, date.fromisoformat(day), date.fromisoformat(day))
    assert (found.revenue, found.data_period) == (2, window(day, day))


def test_today_is_the_shops_own(make_tenant):
    scope = Scope(make_tenant(timezone="Pacific/Auckland").id)
    with time_machine.travel(datetime(2025, 3, 31, 12, tzinfo=UTC)):
        assert insights(scope).window == window("2025-03-03", "2025-04-01")


@pytest.mark.parametrize(
    ("start", "end", "grain", "first_ends", "count"),
    [
        ("2025-01-01", "2025-03-31", "day", "2025-01-01", 90),
        ("2025-01-01", "2025-06-30", "week", "2025-01-05", 27),
        ("2024-01-31", "2024-12-31", "month", "2024-01-31", 12),
        ("2010-06-01", "2025-01-01", "year", "2010-12-31", 16),
    ],
)
def test_a_long_window_has_longer_steps_that_cover_it(start, end, grain, first_ends, count):
    whole = window(start, end)
    parts = list(whole.parts())
    assert (whole.grain, parts[0], len(parts)) == (grain, window(start, first_ends), count)
    assert sum(part.days for part in parts) == whole.days


@pytest.mark.parametrize(
    ("start", "end", "label"),
    [
        ("2010-12-01", "2010-12-01", "1 December 2010"),
        ("2010-12-01", "2010-12-31", "1 to 31 December 2010"),
        ("2010-11-29", "2010-12-05", "29 November to 5 December 2010"),
        ("2010-12-01", "2011-12-09", "1 December 2010 to 9 December 2011"),
    ],
)
def test_a_window_is_named_as_people_say_it(start, end, label):
    assert window(start, end).label == label


@pytest.mark.parametrize(
    ("now", "before"),
    [
        (("2025-02-01", "2025-02-28"), ("2024-02-01", "2024-02-29")),
        (("2024-02-29", "2024-02-29"), ("2023-02-28", "2023-02-28")),
        (("2025-02-20", "2025-02-28"), ("2024-02-20", "2024-02-28")),
    ],
)
def test_last_year_is_the_same_dates_and_a_whole_month_stays_whole(now, before):
    assert window(*now).last_year == window(*before)


def test_a_window_with_one_end_is_completed():
    today = date(2025, 3, 10)
    assert resolve_window(today, days=7) == window("2025-03-04", "2025-03-10")
    assert resolve_window(today, end=today, days=7) == window("2025-03-04", "2025-03-10")
    assert resolve_window(today, start=date(2025, 1, 1)) == window("2025-01-01", "2025-03-10")
    assert resolve_window(today, end=date(2025, 1, 30)) == window("2025-01-01", "2025-01-30")


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [
        ("1234567.02", "GBP", "£1,234,567.02"),
        ("-4", "USD", "-$4.00"),
        ("0.125", "EUR", "€0.13"),
        ("-0.001", "GBP", "£0.00"),
        ("1500.5", "JPY", "¥1,501"),
        ("1.2345", "KWD", "KWD1.235"),
    ],
)
def test_money_has_its_currencys_symbol_and_decimals(amount, currency, shown):
    assert format_money(Decimal(amount), currency) == shown
