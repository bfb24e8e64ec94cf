"""The Insights page: the shop's figures for a period, each of which leads into the chat."""

import math
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from store_copilot.analytics.caveats import age_in_days, freshness_note, missing_prices_note
from store_copilot.analytics.hours import WEEKDAYS, BusyHours
from store_copilot.analytics.numbers import format_money, format_quantity
from store_copilot.analytics.overview import MAX_SELLERS, Insights, insights
from store_copilot.analytics.sales import data_period
from store_copilot.analytics.selection import locations_of
from store_copilot.analytics.shares import CHARGES, UNCATEGORISED
from store_copilot.analytics.windows import DEFAULT_DAYS, Window, format_day, resolve_window
from store_copilot.charts import trend_chart
from store_copilot.pages.access import store_page
from tenants.errors import Invalid
from tenants.pages.access import MemberRequest
from tenants.scope import Scope

SHADES = 5

LOW_STOCK_SHOWN = 10
CATEGORIES_SHOWN = 12
STALE_AFTER_DAYS = 3


class Headline(NamedTuple):
    label: str
    value: str | None  # None is unknown.
    change: Decimal | None = None
    before: str = ""
    note: str = ""


class Cell(NamedTuple):
    average: Decimal | None  # None: nothing was sold then.
    shade: int  # From 0 to `SHADES`.


class HeatMap(NamedTuple):
    weekdays: tuple[str, ...]
    rows: list[tuple[str, list[Cell]]]  # From the first hour with a sale to the last.


def headlines(report: Insights) -> list[Headline]:
    def money(amount: Decimal | None) -> str | None:
        return None if amount is None else format_money(amount, report.currency)

    def count(number: Decimal | int | None) -> str | None:
        return None if number is None else format_quantity(number)

    shown = []
    for label, name, worded in (
        ("Revenue", "revenue", money),
        ("Units sold", "units", count),
        ("Orders", "orders", count),
        ("Average order", "average_order", money),
    ):
        before = worded(getattr(report.previous, name)) if report.previous else None
        change = getattr(report.changes, name)
        shown.append(Headline(label, worded(getattr(report, name)), change, before or ""))
    if report.unpriced and report.revenue is not None:
        shown[0] = shown[0]._replace(note="Partly known")
    shown.append(Headline("Refunds", money(report.refunds)))
    if margin := report.margin:
        notes = [] if margin.percent is None else [f"{margin.percent}% margin"]
        if margin.revenue != report.revenue:
            share = "part" if margin.known_percent is None else f"{margin.known_percent}%"
            notes.append(f"on {share} of revenue")
        shown.append(Headline("Gross profit", money(margin.profit), note=" ".join(notes)))
    return shown


def heat_map(rhythm: BusyHours) -> HeatMap | None:
    if not rhythm.slots:
        return None
    averages = {(slot.weekday, slot.hour): slot.average for slot in rhythm.slots}

    def cell(weekday: int, hour: int) -> Cell:
        average = averages.get((weekday, hour))
        return Cell(average, math.ceil((average or 0) * SHADES / rhythm.slots[0].average))

    hours = range(min(rhythm.by_hour), max(rhythm.by_hour) + 1)
    rows = [(f"{hour:02}:00", [cell(day, hour) for day in range(7)]) for hour in hours]
    return HeatMap(WEEKDAYS, rows)


def questions(report: Insights) -> dict[str, str]:
    """Chat questions that give each section's figures, with the offline provider too."""
    start, end = report.window.start, report.window.end
    about = f"from {format_day(start)} to {format_day(end)}"
    if start == end:
        about = f"on {report.window.label}"
    if report.location:
        # A quotation mark in the name would end it early. Its other words still find it.
        words = [word for word in report.location.split() if not set(word) & set('"“”')]
        about = f'at "{" ".join(words)}" {about}'
    return {
        "revenue": f"What was my revenue {about}?",
        "trend": f"How did sales trend {about}?",
        "categories": f"What were my sales by category {about}?",
        "sellers": f"What were my top {MAX_SELLERS} sellers by {report.by} {about}?",
        "slow": f"What were my {MAX_SELLERS} slowest sellers {about}?",
        "hours": f"What were my busiest hours {about}?",
        "stock": "What is running low?",
    }


def _day_field(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}),
        error_messages={"invalid": f"“{label}” must be a date such as 2025-03-31."},
    )


class PeriodForm(forms.Form):
    start = _day_field("From")
    end = _day_field("To")
    location = forms.CharField(required=False)
    by = forms.ChoiceField(
        choices=[("revenue", "Revenue"), ("units", "Units")],
        required=False,
        error_messages={"invalid_choice": "Top sellers are ranked by revenue or by units."},
    )


@require_safe
@store_page
def insights_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    form, today = PeriodForm(request.GET), scope.tenant.today()
    context: dict[str, Any] = {"presets": _presets(today, None), "form": form}
    if form.is_valid():
        asked = {name: value for name, value in form.cleaned_data.items() if value}
        if not asked.keys() & {"start", "end"}:
            asked |= _latest_sales(scope, today)
        try:
            context |= _context(insights(scope, **asked), today)
        except Invalid as error:
            form.add_error(None, str(error))
    report = context.get("report")
    context["locations"] = report.locations if report else locations_of(scope)
    context["location"] = report.location if report else request.GET.get("location")
    return render(request, "store/insights.html", context, status=400 if form.errors else 200)


def _latest_sales(scope: Scope, today: date) -> dict[str, date]:
    """A shop whose sales are all older than the usual window opens on its last ones."""
    period = data_period(scope)
    if period is None or age_in_days(period, today) < DEFAULT_DAYS:
        return {}
    return {"start": max(period.start, period.end - timedelta(DEFAULT_DAYS - 1)), "end": period.end}


def _link(window: Window, report: Insights | None, by: str | None = None) -> str:
    query = {"start": window.start.isoformat(), "end": window.end.isoformat()}
    if report and report.location:
        query["location"] = report.location
    if report and (by or report.by) == "units":
        query["by"] = "units"
    return f"?{urlencode(query)}"


def _presets(today: date, report: Insights | None) -> list[tuple[str, str, bool]]:
    month = today.replace(day=1)
    eve = month - timedelta(days=1)
    windows = [
        *((f"{days} days", resolve_window(today, days=days)) for days in (7, 30, 90)),
        ("This month", Window(month, today)),
        ("Last month", Window(eve.replace(day=1), eve)),
    ]
    if report and report.data_period:
        windows.append(("All", report.data_period))
    shown = report and report.window
    return [(label, _link(window, report), window == shown) for label, window in windows]


def _context(report: Insights, today: date) -> dict[str, Any]:
    window, period = report.window, report.data_period
    context = {
        "report": report,
        "form": PeriodForm(initial={"start": window.start, "end": window.end}),
        "presets": _presets(today, report),
        "low_stock": report.low_stock[:LOW_STOCK_SHOWN],
        "questions": questions(report),
    }
    if period:
        context |= {
            "freshness": freshness_note(period, today, report.location),
            "is_stale": age_in_days(period, today) > STALE_AFTER_DAYS,
            "all_sales": _link(period, report),
        }
    if report.has_sales and report.covered:
        context |= {
            "missing_money": missing_prices_note(report),
            "headlines": headlines(report),
            "trend_chart": trend_chart(report.trend, report.covered.grain, report.currency),
            "categories": report.categories[:CATEGORIES_SHOWN],
            "has_categories": bool({x.name for x in report.categories} - {UNCATEGORISED, CHARGES}),
            "rankings": [(by, _link(window, report, by)) for by in report.rankings],
            "heat_map": heat_map(report.rhythm),
        }
    return context
