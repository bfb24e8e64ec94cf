"""The tool that says what made sales change."""

import re
from dataclasses import replace
from decimal import Decimal

from agents import Given, ToolOutput, Unlisted
from store_copilot import schemas
from store_copilot.analytics.caveats import missing_prices_note
from store_copilot.analytics.changes import percent_changes
from store_copilot.analytics.movers import Mover, calendar_period, find_movers
from store_copilot.analytics.numbers import format_count, format_quantity, json_quantity
from store_copilot.analytics.sales import Totals, totals
from store_copilot.analytics.sellers import Measure
from store_copilot.analytics.windows import Window
from store_copilot.tools.arguments import Days, End, Start, read_tool
from store_copilot.tools.markdown import escape, format_change, table
from store_copilot.tools.reports import Report
from tenants.schemas import Json
from tenants.scope import Scope

MAX_EACH_WAY = 5


@read_tool("Why did sales change last week?")
def sales_movers(
    scope: Given[Scope],
    start: Unlisted[Start] = None,
    end: Unlisted[End] = None,
    days: Unlisted[Days] = None,
    period: str = "",
    location: str | None = None,
) -> ToolOutput:
    """Explain why sales rose or fell from the period before."""
    asked = Report.from_arguments(scope, start, end, days, location=location, period=period)
    if (covered := asked.window.within(asked.period)) is None:
        return asked.no_sales()
    is_rolling = re.search(r"\b(last|past)[ _]", period.lower()) if period else days
    whole = asked.window if is_rolling else calendar_period(asked.window, scope.tenant.today())
    pair = asked.coverage.like_for_like(whole, whole.previous)
    if pair is None or pair[0].days < min(covered.days, whole.previous.days):
        return asked.unanswerable(
            f"I cannot tell: the sales of {Window(whole.previous.start, covered.end).label} are "
            "not all on record."
        )
    covered, other = pair
    now, before = (totals(scope, each, asked.of) for each in (covered, other))
    if not now.lines and not before.lines:
        return asked.no_sales()
    report = replace(asked, window=covered, totals=now)
    by: Measure = "units" if None in (now.whole_revenue, before.whole_revenue) else "revenue"
    found = find_movers(scope, covered, other, report.of, by)
    falls = [each for each in found if each.change < 0][:MAX_EACH_WAY]
    rises = [each for each in reversed(found) if each.change > 0][:MAX_EACH_WAY]
    shown = sorted([*falls, *rises], key=lambda each: -abs(each.change))
    data = dict(schemas.Totals.of(now))
    data.update(schemas.Changes.between(now, before, percent_changes(now, before)))
    data |= {
        "other": schemas.Totals.of(before),
        "by": by,
        "movers": [_mover_json(x, by) for x in shown],
    }
    if note := _note(asked, before):
        data["note"] = note
    if not shown:
        same = f"{report.headline}. No product differs from {other.label}."
        return report.answer(data, same, note)

    def size(amount: Decimal) -> str:
        return report.money(amount) if by == "revenue" else format_quantity(amount)

    sizes = [(each.name, each.before, each.now) for each in shown]
    if rest := [each for each in found if each not in shown]:
        was = sum((each.before for each in rest), Decimal(0))
        is_now = sum((each.now for each in rest), Decimal(0))
        sizes.append((format_count(len(rest), "other product"), was, is_now))
        data["unlisted"] = {"products": len(rest), f"{by}_change": _figure(is_now - was, by)}
    rows = [(name, size(a), size(b), "+" * (b > a) + size(b - a)) for name, a, b in sizes]
    sold_out = ", ".join(escape(each.name) for each in falls if each.stock == 0)
    return report.answer(
        data,
        _overall(report, before, by),
        f"The largest change in {by} was in **{escape(shown[0].name)}**.",
        table(("Product", "Before", "After", "Change"), rows, align="<>>>"),
        f"Out of stock now, which may explain a fall: {sold_out}." if sold_out else None,
        note,
    )


def _note(asked: Report, before: Totals) -> str:
    """Why the days or the measure are not those that were asked for."""
    notes = [asked.coverage.note(asked.window)]
    if (lacking := missing_prices_note(before)) and asked.totals.revenue is not None:
        notes.append(f"For {before.window.label}: {lacking}")
    return " ".join(filter(None, notes))


def _overall(report: Report, before: Totals, by: Measure) -> str:
    change = percent_changes(report.totals, before)
    whole = change.revenue if by == "revenue" else change.units
    label, measure = before.window.label, "with units " * (by == "units")
    against = (
        f", {measure}{format_change(whole)} {label}" if whole is not None else f", against {label}"
    )
    parts = {"The number of orders": change.orders, "The average order": change.average_order}
    said = [
        f"{name} was {format_change(x)} that period." for name, x in parts.items() if x is not None
    ]
    return " ".join([f"{report.headline}{against}.", *said])


def _mover_json(mover: Mover, by: Measure) -> Json:
    sizes = {by: mover.now, f"{by}_before": mover.before, f"{by}_change": mover.change}
    about = {"sku": mover.sku, "name": mover.name, "stock": json_quantity(mover.stock)}
    return about | {key: _figure(amount, by) for key, amount in sizes.items()}


def _figure(amount: Decimal, by: Measure) -> object:
    return str(amount) if by == "revenue" else json_quantity(amount)
