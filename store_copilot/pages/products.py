"""The catalogue, and one product's page."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from agents.kernel.messages import Chart, Series
from store_copilot.analytics.cover import RATE_DAYS, latest_sales_window, stock_covers
from store_copilot.analytics.numbers import format_quantity
from store_copilot.analytics.sales import totals, trend
from store_copilot.analytics.selection import Selection
from store_copilot.analytics.stock import StockItem, products_of
from store_copilot.models import IS_LOW, Product
from store_copilot.pages.access import store_page
from store_copilot.stock.catalogue import EDITABLE, edit_product, product_by_sku
from store_copilot.stock.movements import record_once
from tenants.errors import Refusal
from tenants.pages.access import MemberRequest, require_safe_or_post
from tenants.scope import Scope, scoped
from tenants.text import storable

PAGE_SIZE = 50
HISTORY_DAYS = 90
MOVEMENTS_SHOWN = 50


class DetailsForm(forms.Form):
    name = forms.CharField()
    category = forms.CharField(required=False)
    price = forms.DecimalField(required=False)
    cost = forms.DecimalField(label="Cost of one", required=False)
    supplier = forms.CharField(required=False)
    lead_days = forms.IntegerField(label="Lead time in days", required=False)
    reorder_level = forms.IntegerField(required=False)
    case_size = forms.IntegerField(label="Units in a case", required=False)
    is_charge = forms.TypedChoiceField(
        label="It is",
        required=False,
        choices=[(False, "Goods"), (True, "A charge, such as postage")],
        coerce=lambda text: text == "True",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def edits(self) -> dict[str, Any]:
        """Only what the person changed, so that another tab's changes to other fields stand."""
        seen = {}
        for field in self:
            if field.html_initial_name in self.data:
                with suppress(ValidationError):
                    seen[field.name] = field.field.clean(self.data[field.html_initial_name])
        given = {name: value for name, value in self.cleaned_data.items() if name in self.data}
        return {x: new for x, new in given.items() if x not in seen or new != seen[x]} | {
            "seen": seen
        }


class StockForm(forms.Form):
    action = forms.ChoiceField(
        label="What happened",
        choices=[("count", "I counted it"), ("delivery", "A delivery came"), ("waste", "Waste")],
    )
    quantity = forms.DecimalField(min_value=0)
    replaces = forms.CharField(widget=forms.HiddenInput)


@require_safe
@store_page
def products_page(request: MemberRequest) -> HttpResponse:
    scope, words = request.tenant_scope, storable(request.GET.get("q", ""))[:200]
    charges = Product.objects.filter(tenant=scope.tenant_id, is_charge=True)
    only_charges = "charges" in request.GET
    rows = (charges if only_charges else products_of(scope)).order_by("name", "sku")
    for word in words.split()[:10]:
        fields = ("name", "sku", "category", "supplier")
        rows = rows.filter(Q(*((f"{x}__icontains", word) for x in fields), _connector=Q.OR))
    if only_low := "low" in request.GET:
        rows = rows.filter(IS_LOW)
    with scoped(scope):
        page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
        listed = stock_covers(scope, latest_sales_window(scope, RATE_DAYS), page.object_list)  # type: ignore[arg-type]
        has_charges = charges.exists()
    context = {"page": page, "covers": listed, "words": words, "only_low": only_low}
    context |= {"only_charges": only_charges, "has_charges": has_charges}
    return render(request, "store/products.html", context)


@require_safe_or_post
@store_page
def product_page(request: MemberRequest, sku: str) -> HttpResponse:
    scope = request.tenant_scope
    product = product_by_sku(scope, sku, charges=True)
    item, posted = StockItem.of(product, scope.tenant.currency), request.method == "POST"
    moves = posted and "action" in request.POST
    shown = {name: getattr(item, name) for name in EDITABLE}
    details = DetailsForm(request.POST if posted and not moves else None, initial=shown)
    seen = {"replaces": format_quantity(item.stock)}
    stock = StockForm(request.POST if moves else None, initial=seen)
    if (form := stock if moves else details).is_valid():
        try:
            messages.success(request, _save(scope, product, form))
            return redirect("product", product.sku)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    context = {"details": details, "stock": stock, "product": product, **_history(scope, product)}
    with timezone.override(scope.tenant.zone):
        return render(request, "store/product.html", context, status=400 if form.errors else 200)


def _save(scope: Scope, product: Product, form: forms.Form) -> str:
    given = form.cleaned_data
    if isinstance(form, DetailsForm):
        edit_product(scope, sku=product.sku, **form.edits())
        return "Saved."
    figures = {"reason": given["action"], "quantity": given["quantity"], "seen": given["replaces"]}
    moved = record_once(scope, sku=product.sku, **figures)
    return f"The stock is now {format_quantity(moved.after)}."


def _history(scope: Scope, product: Product) -> dict[str, Any]:
    own = Product.objects.filter(pk=product.pk)
    [cover] = stock_covers(scope, latest_sales_window(scope, RATE_DAYS), own)
    with scoped(scope):
        movements = list(product.movements.order_by("-pk")[:MOVEMENTS_SHOWN])
    context: dict[str, Any] = {"cover": cover, "item": cover.item, "movements": movements}
    if window := latest_sales_window(scope, HISTORY_DAYS):
        points = trend(scope, window, Selection(product))
        chart = Chart(
            kind="bar",
            title=f"Units by {window.grain}",
            labels=tuple(point.label for point in points),
            series=(Series(name="Units", values=tuple(float(point.units) for point in points)),),
        )
        question = f"What was my revenue for {product.sku} from {window.start} to {window.end}?"
        sales = totals(scope, window, Selection(product))
        context |= {"sales": sales, "units_chart": chart, "question": question}
    return context
