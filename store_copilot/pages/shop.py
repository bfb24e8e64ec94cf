"""Onboarding, and later the shop's settings: its details, data sources and alerts."""

from datetime import time

from babel.core import get_global
from babel.numbers import get_currency_name, get_territory_currencies
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from store_copilot.alerts import LOW_STOCK_REPORT, briefing_time, get_alerts, set_alerts
from store_copilot.analytics.sales import data_period
from store_copilot.demo.shop import has_demo, remove_demo, try_demo
from store_copilot.onboarding import (
    SELLS_LIMIT,
    describe_shop,
    has_sales,
    is_described,
    what_it_sells,
)
from store_copilot.pages.access import store_page
from tenants.errors import Refusal
from tenants.forms import require_fresh
from tenants.pages.access import MemberRequest, require_safe_or_post
from tenants.scope import Scope, scoped
from tenants.timezones import zone_names


def _currencies(own: str) -> list[tuple[str, str]]:
    lands = get_global("territory_currencies")
    codes = {own, *(code for land in lands for code in get_territory_currencies(land))}
    return [(code, f"{code}, {get_currency_name(code, locale='en')}") for code in sorted(codes)]


class ShopForm(forms.Form):
    name = forms.CharField(label="Shop name", max_length=200)
    sells = forms.CharField(
        label="What do you sell?",
        required=False,
        max_length=SELLS_LIMIT,
        widget=forms.TextInput({"placeholder": "Such as bread, cakes and coffee"}),
    )
    timezone = forms.ChoiceField(label="Time zone")
    currency = forms.ChoiceField()
    briefing = forms.BooleanField(label="Send me a morning briefing at", required=False)
    briefing_at = forms.TimeField(
        label="Time of the briefing", widget=forms.TimeInput({"type": "time"}, format="%H:%M")
    )
    low_stock = forms.BooleanField(
        label="Tell me when stock falls to its reorder level", required=False
    )

    def __init__(self, request: MemberRequest, *, is_new: bool) -> None:
        scope = request.tenant_scope
        at, tenant = briefing_time(scope), scope.tenant
        initial = {
            **{name: getattr(tenant, name) for name in ("name", "timezone", "currency")},
            "sells": what_it_sells(scope),
            "briefing": bool(at),
            "briefing_at": at or time(7, 30),
            "low_stock": LOW_STOCK_REPORT in get_alerts(scope),
        }
        if is_new and not is_described(scope):
            initial |= {"briefing": True, "low_stock": True}
        super().__init__(request.POST if request.method == "POST" else None, initial=initial)
        zones = sorted({*zone_names().values(), tenant.timezone})
        self.fields["timezone"].choices = [(x, x.replace("_", " ")) for x in zones]  # type: ignore[attr-defined]
        self.fields["currency"].choices = _currencies(tenant.currency)  # type: ignore[attr-defined]
        for name in ("name", "sells", "timezone", "currency"):
            self.fields[name].disabled = not scope.is_admin


@require_safe_or_post
@store_page
def shop_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    is_new = scope.is_admin and not has_sales(scope)
    form = ShopForm(request, is_new=is_new)
    if form.is_valid():
        try:
            if scope.is_admin:
                require_fresh(request, scope, "tenant.updated")
            _save(scope, form)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            if is_new:
                return redirect("shop-data")
            messages.success(request, "Saved.")
            return redirect("shop")
    context = {"form": form, "is_new": is_new, "demo": has_demo(scope)}
    return render(request, "store/shop.html", context, status=400 if form.errors else 200)


def _save(scope: Scope, form: ShopForm) -> None:
    given = form.cleaned_data
    with scoped(scope):
        if scope.is_admin:
            describe_shop(scope, **{x: given[x] for x in ("name", "sells", "timezone", "currency")})
        at = given["briefing_at"] if given["briefing"] else None
        set_alerts(scope, briefing_at=at, low_stock=given["low_stock"])


@require_safe
@store_page
def data_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    context = {"period": data_period(scope), "demo": has_demo(scope)}
    return render(request, "store/shop_data.html", context)


@require_POST
@store_page
def demo(request: MemberRequest) -> HttpResponse:
    removing = "remove" in request.POST
    try:
        (remove_demo if removing else try_demo)(request.tenant_scope)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("shop-data")
    if removing:
        messages.success(request, "The demo is removed.")
    return redirect("shop-data" if removing else "chat")
