"""Everything that the Insights page and its route show."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from store_copilot.analytics import sales, sellers
from store_copilot.analytics.changes import Changes, against_previous
from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.hours import BusyHours, busy_hours
from store_copilot.analytics.margins import Margin, margin_of
from store_copilot.analytics.selection import Selection, locations_of, resolve_location
from store_copilot.analytics.sellers import Measure, Seller
from store_copilot.analytics.shares import Share, by_category
from store_copilot.analytics.stock import StockItem, stock_report
from store_copilot.analytics.windows import Window, resolve_window
from tenants.scope import Scope, scoped

MAX_SELLERS = 10


@dataclass(frozen=True)
class Insights(sales.Totals):
    currency: str
    location: str | None
    locations: tuple[str, ...]
    previous: sales.Totals | None  # None: the shop's records begin later.
    changes: Changes
    margin: Margin | None
    covered: Window | None  # The window, less the days that are outside `data_period`.
    trend: tuple[sales.Point, ...]  # Over `covered`: of other days nothing is known.
    categories: tuple[Share, ...]
    by: Measure  # What was asked for, unless no revenue is known.
    rankings: Mapping[Measure, tuple[Seller, ...]]
    slow_sellers: tuple[Seller, ...]
    rhythm: BusyHours
    low_stock: tuple[StockItem, ...]
    unknown_stock: int  # How many products have no count.
    data_period: Window | None  # None: the shop has no sales at all.
    coverage_note: str | None

    @property
    def has_sales(self) -> bool:
        return self.lines > 0

    @property
    def top_sellers(self) -> tuple[Seller, ...]:
        return self.rankings[self.by]


def insights(
    scope: Scope,
    start: date | None = None,
    end: date | None = None,
    location: str | None = None,
    by: Measure = "revenue",
) -> Insights:
    """By default for the last 30 days. A bad window or location raises `Invalid`."""
    today, currency = scope.tenant.today(), scope.tenant.currency
    window = resolve_window(today, start, end)
    with scoped(scope):
        locations = locations_of(scope)
        of = Selection(location=resolve_location(locations, location) if location else None)
        now, coverage = sales.totals(scope, window, of), Coverage.of(scope, of.location)
        before, changes = against_previous(coverage, now, of)
        period, stock = coverage.period, stock_report(scope)
        covered, products = window.within(period), sellers.sales_by_product(scope, window, of)
        measures: tuple[Measure, ...] = ("revenue", "units")
        return Insights(
            **vars(now),
            currency=currency,
            location=of.location,
            locations=tuple(locations),
            previous=before,
            changes=changes,
            margin=margin_of(products, currency),
            covered=covered,
            trend=sales.trend(scope, covered, of, coverage.gaps) if covered else (),
            categories=by_category(products, currency),
            by=sellers.choose_measure(products, by),
            rankings={x: sellers.rank_best(products, x, MAX_SELLERS, currency) for x in measures},
            slow_sellers=sellers.rank_slowest(products, MAX_SELLERS, currency) if now.lines else (),
            rhythm=busy_hours(scope, window, of.location),
            low_stock=stock.low,
            unknown_stock=stock.unknown,
            data_period=period,
            coverage_note=coverage.note(window) if coverage.gaps else None,
        )
