"""The Insights page: the shop's figures for a period, each of which leads into the chat."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.kernel.messages import Chart, Series
from store_copilot.analytics import Insights, Window, insights
from store_copilot.analytics.sales import CHARGES, UNCATEGORISED
from store_copilot.analytics.windows import window_of
from store_copilot.domain import STORE
from tenants.errors import Invalid
from tenants.sessions import MemberRequest, member_required

LOW_STOCK_SHOWN = 10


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


@require_safe
@never_cache
@member_required
def insights_page(request: MemberRequest) -> HttpResponse:
    tenant = request.tenant_scope.tenant
    if tenant.domain != STORE.name:
        raise Http404
    form = PeriodForm(request.GET)
    context = {"presets": _presets(tenant.today()), "form": form}
    if form.is_valid():
        try:
            context |= _report(insights(request.tenant_scope, **form.cleaned_data))
        except Invalid as error:
            form.add_error(None, str(error))
    return render(request, "store/insights.html", context, status=400 if form.errors else 200)


def _presets(today: date) -> list[tuple[str, Window]]:
    month = today.replace(day=1)
    eve = month - timedelta(days=1)
    return [
        *((f"{days} days", window_of(today, days=days)) for days in (7, 30, 90)),
        ("This month", Window(month, today)),
        ("Last month", Window(eve.replace(day=1), eve)),
    ]


def _report(report: Insights) -> dict[str, Any]:
    start, end = report.window.start, report.window.end
    period = f"from {start.day} {start:%B %Y} to {end.day} {end:%B %Y}"
    if start == end:
        period = f"on {report.window.label}"
    revenue = Series(name="Revenue", values=tuple(float(point.revenue) for point in report.trend))
    named = [each.name for each in report.categories if each.name not in (UNCATEGORISED, CHARGES)]
    return {
        "report": report,
        "form": PeriodForm(initial={"start": start, "end": end}),
        "low_stock": report.low_stock[:LOW_STOCK_SHOWN],
        "revenue_chart": Chart(
            kind="line" if len(report.trend) > 14 else "bar",
            title=f"Revenue by {report.grain}",
            labels=tuple(point.label for point in report.trend),
            series=(revenue,),
            currency=report.currency,
        ),
        "questions": {
            "revenue": f"What was my revenue {period}?",
            "trend": f"How did sales trend {period}?",
            "categories": f"What was my revenue for {named[0]} {period}?" if named else "",
            "sellers": f"What sold best {period}?",
            "stock": "What is running low?",
        },
    }
