"""The Usage page: the limits, how near they are, and where the money went."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agents.gateway.usage import Usage
from agents.kernel.messages import Chart, Series
from tenants.budgets import limit_field, set_budget
from tenants.errors import Conflict
from tenants.forms import require_fresh
from tenants.pages.access import MemberRequest, member_required, require_safe_or_post
from tenants.scope import Scope


class LimitsForm(forms.Form):
    daily_usd = limit_field("Daily limit in US dollars")
    monthly_usd = limit_field("Monthly limit in US dollars")


@require_safe_or_post
@never_cache
@member_required
def usage_page(request: MemberRequest) -> HttpResponse:
    if not request.tenant_scope.is_admin:
        raise PermissionDenied("Usage is for this workspace's admins.")
    return show_usage(request, request.tenant_scope, "usage/page.html", {})


def show_usage(
    request: HttpRequest, scope: Scope, template: str, context: dict[str, Any]
) -> HttpResponse:
    """Show the page to an admin, or save the limits that they posted."""
    form = LimitsForm(request.POST) if request.method == "POST" else None
    if form and form.is_valid():
        try:
            require_fresh(request, scope, "budget.changed")
            set_budget(scope, **form.cleaned_data)
        except Conflict as refusal:
            form.add_error("monthly_usd", str(refusal))
        else:
            messages.success(request, "The limits are saved.")
            return redirect(request.path)
    usage = Usage.of(scope)
    context = {
        **context,
        "usage": usage,
        "zone": scope.tenant.timezone,
        "form": form or LimitsForm(initial=dict(usage)),
        "periods": [("Today", usage.budget.daily), ("This month", usage.budget.monthly)],
        "chart": Chart(
            kind="bar",
            title="Spend by day",
            labels=tuple(f"{row.day.day} {row.day:%b}" for row in usage.by_day),
            series=(
                Series(name="Spend", values=tuple(float(row.cost_usd) for row in usage.by_day)),
            ),
            currency="USD",
        ),
        "shares": [("model", usage.by_model), ("purpose", usage.by_purpose)],
    }
    return render(request, template, context, status=400 if form else 200)
