"""The tool that compares two periods."""

from datetime import date
from decimal import Decimal
from typing import Literal

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.caveats import missing_prices_note
from store_copilot.analytics.changes import Changes, percent_changes
from store_copilot.analytics.numbers import format_count, format_quantity
from store_copilot.analytics.sales import Totals, totals
from store_copilot.tools.arguments import (
    Days,
    End,
    Location,
    Start,
    Subject,
    read_tool,
    resolve_other_window,
    tool_errors,
)
from store_copilot.tools.markdown import format_change, table
from store_copilot.tools.reports import Report
from tenants.schemas import Json
from tenants.scope import Scope


@read_tool("Compare this month with last month")
def compare_periods(
    scope: Given[Scope],
    start: Start = None,
    end: End = None,
    days: Days = None,
    against: Literal["previous", "last_year"] = "previous",
    other_start: date | None = None,
    other_end: date | None = None,
    product: Subject = None,
    location: Location = None,
) -> ToolOutput:
    """Compare a period's sales with the period before, with last year, or with any other.

    Args:
        against: As long a period just before, or the same dates a year earlier.
        other_start: The first day of a period to compare with, in place of against.
        other_end: Its last day.
    """
    report = Report.from_arguments(scope, start, end, days, product, location)
    other = report.window.previous if against == "previous" else report.window.last_year
    with tool_errors():
        other = resolve_other_window(scope, other_start, other_end) or other
    if not report.coverage.days_in(report.window):
        return report.no_sales()
    now = report.totals
    if not report.coverage.days_in(other):
        unknown = f"I cannot compare that with {other.label}: no sales are on record for then."
        data = dict(schemas.Totals.of(now)) | {
            "other": dict(schemas.Period.from_object(other)) | {"unknown": True},
            "note": unknown,
        }
        return report.answer(data, f"{report.headline}. {unknown}")
    before = totals(scope, other, report.of)
    if not now.lines and not before.lines:
        return report.no_sales()
    lacking = missing_prices_note(before)
    notes = (
        *(report.coverage.note(window) for window in (report.window, other)),
        f"For {other.label}: {lacking}" if lacking and now.revenue is not None else None,
    )
    pair = report.coverage.like_for_like(report.window, other)
    if pair == (report.window, other):
        data = dict(schemas.Totals.of(now)) | _comparison_data(now, before)
        lead = f"{report.headline}{_change_clause(report, now, before)}."
        return report.answer(data, lead, _table(report, now, before), *notes)
    # A change between the whole periods would count the days that are not on record as zero.
    data = dict(schemas.Totals.of(now)) | {"other": schemas.Totals.of(before)}
    data |= dict(schemas.Changes.between(now, before, Changes()))
    if pair is None:
        lead = f"{report.headline}, and for {other.label}, {_size(report, before)}."
        return report.answer(data, lead, "Those have no days on record that compare.", *notes)
    now, before = (totals(scope, window, report.of) for window in pair)
    if now.lines == report.totals.lines:
        data |= _comparison_data(now, before)
    data["like_for_like"] = dict(schemas.Totals.of(now)) | _comparison_data(now, before)
    fair = f"Like for like, {now.window.label} came to {_size(report, now)}"
    fair += f"{_change_clause(report, now, before)}."
    return report.answer(data, f"{report.headline}. {fair}", _table(report, now, before), *notes)


def _size(report: Report, found: Totals) -> str:
    return (
        format_count(found.units, "unit") if found.revenue is None else report.money(found.revenue)
    )


def _comparison_data(now: Totals, before: Totals) -> Json:
    differences = schemas.Changes.between(now, before, percent_changes(now, before))
    return {"other": schemas.Totals.of(before), **dict(differences)}


def _change_clause(report: Report, now: Totals, before: Totals) -> str:
    change, label = percent_changes(now, before), before.window.label
    if change.revenue is not None:
        return f", {format_change(change.revenue)} {label} ({report.money(before.revenue)})"
    units = format_count(before.units, "unit")
    if change.units is not None:
        return f", with units {format_change(change.units)} {label} ({units})"
    return f", against {units} for {label}"


def _table(report: Report, now: Totals, before: Totals) -> str:
    def signed(change: Decimal | None) -> str:
        return "" if change is None else f"{change:+,}%"

    change, both = percent_changes(now, before), (now, before)
    rows = [
        ("Revenue", *(report.money(x.revenue) for x in both), signed(change.revenue)),
        ("Units", *(format_quantity(x.units) for x in both), signed(change.units)),
        ("Orders", *(format_quantity(x.orders) for x in both), signed(change.orders)),
    ]
    if now.average_order and before.average_order and not report.subject:
        averages = (report.money(x.average_order) for x in both)
        rows.append(("Average order", *averages, signed(change.average_order)))
    return table(("Figure", now.window.label, before.window.label, "Change"), rows, align="<>>>")
