"""The texts of the morning briefing and the low-stock alert. No model is called."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from store_copilot.analytics.caveats import NO_SALES_YET
from store_copilot.analytics.cover import (
    RATE_DAYS,
    Cover,
    latest_sales_window,
    soonest_first,
    stock_covers,
)
from store_copilot.analytics.coverage import Coverage
from store_copilot.analytics.numbers import format_money, format_quantity
from store_copilot.analytics.sales import Totals, totals
from store_copilot.analytics.stock import stock_report
from store_copilot.analytics.windows import Window
from tenants.scope import Scope

USUAL_WEEKS = 4
SOON_DAYS = 3
MAX_NAMED = 5


@dataclass(frozen=True)
class Briefing:
    """`usual` is the mean of that weekday in the weeks before, on which there were sales."""

    period: Window | None
    yesterday: Totals
    in_money: bool  # Otherwise some amounts are unknown, and these two are units.
    taken: Decimal
    usual: Decimal | None
    running_out: list[Cover]
    until: int | None  # The hour at which the record of yesterday ends, if that is early.

    @property
    def change_percent(self) -> Decimal | None:
        if not self.usual or self.usual < 0 or not self.yesterday.lines:
            return None
        return round((self.taken - self.usual) / self.usual * 100) + Decimal(0)


def build_briefing(scope: Scope) -> Briefing:
    day = scope.tenant.today() - timedelta(days=1)
    days = [day - timedelta(weeks=weeks) for weeks in range(USUAL_WEEKS + 1)]
    coverage, last = Coverage.of(scope), Window(day, day)
    yesterday, *before = (totals(scope, coverage.cut_like(last, Window(x, x))) for x in days)
    until = next((each.window.until for each in before if each.window.until), None)
    before = [each for each in before if each.lines]
    in_money = all(each.whole_revenue is not None for each in (yesterday, *before))
    taken, *earlier = (
        Decimal((x.revenue if in_money else x.units) or 0) for x in (yesterday, *before)
    )
    usual = round(sum(earlier, Decimal(0)) / len(earlier), 2) if earlier else None
    found = soonest_first(stock_covers(scope, latest_sales_window(scope, RATE_DAYS)))
    soon = [each for each in found if (each.days or 0) <= SOON_DAYS]
    return Briefing(coverage.period, yesterday, in_money, taken, usual, soon, until)


def briefing_sentences(briefing: Briefing, currency: str) -> list[str]:
    """The briefing in plain text."""
    if briefing.period is None:
        return [NO_SALES_YET]
    return [
        _yesterday_sentence(briefing, briefing.period, currency),
        _running_out_sentence(briefing.running_out),
    ]


def morning_text(scope: Scope) -> str:
    return "\n".join(briefing_sentences(build_briefing(scope), scope.tenant.currency))


def low_stock_text(scope: Scope) -> str:
    low = [f"{x.name} ({format_quantity(x.stock)} left)" for x in stock_report(scope).low]
    return f"Low now: {_join_names(low, limit=2 * MAX_NAMED)}." if low else ""


def _yesterday_sentence(briefing: Briefing, period: Window, currency: str) -> str:
    def shown(amount: Decimal) -> str:
        if briefing.in_money:
            return format_money(amount, currency)
        return f"{format_quantity(amount)} units"

    day, change = briefing.yesterday.window.start, briefing.change_percent
    if not briefing.yesterday.lines:
        return f"There are no sales on record for yesterday. The data covers {period.label}."
    lead = f"Yesterday, {day:%A} {day.day} {day:%B}, you sold {shown(briefing.taken)}"
    lead += f" by {briefing.until:02}:00, where the record ends" if briefing.until else ""
    if change is None or briefing.usual is None:
        return f"{lead}. There is no earlier {day:%A} to compare it with."
    moved = f"{abs(change)}% {'above' if change > 0 else 'below'}" if change else "level with"
    by_then = " by then" * bool(briefing.until)
    return f"{lead}, {moved} a usual {day:%A}{by_then} ({shown(briefing.usual)})."


def _running_out_sentence(soon: list[Cover]) -> str:
    if not soon:
        return f"Nothing that has a stock count will run out within {SOON_DAYS} days."
    named = [f"{x.item.name} ({format_quantity(x.item.stock)} left)" for x in soon]
    return f"Likely to run out within {SOON_DAYS} days: {_join_names(named, limit=MAX_NAMED)}."


def _join_names(names: list[str], *, limit: int) -> str:
    return ", ".join(names[:limit]) + f", and {len(names) - limit:,} more" * (len(names) > limit)
