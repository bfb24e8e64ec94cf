"""The Orders pages: the reorder list, and the purchase orders that are made from it."""

from decimal import Decimal, InvalidOperation
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from store_copilot import schemas
from store_copilot.analytics.cover import DEFAULT_LEAD_DAYS
from store_copilot.analytics.numbers import format_count
from store_copilot.models import PurchaseOrder
from store_copilot.pages.access import store_page
from store_copilot.product_search import find_products
from store_copilot.stock import purchase_orders, spreadsheets
from store_copilot.stock.reorder import (
    DEFAULT_ORDER_DAYS,
    MAX_ORDER_DAYS,
    ReorderList,
    reorder_list,
)
from tenants.errors import Invalid
from tenants.pages.access import (
    MemberRequest,
    require_safe_or_post,
    show_refusals,
)
from tenants.scope import Scope, scoped
from tenants.text import storable

PAGE_SIZE = 25
MAX_INPUTS = 900  # Django takes 1,000 fields in a form.
_FIELD = "quantity:"


class ListQuery(forms.Form):
    days = forms.IntegerField(required=False, min_value=1, max_value=MAX_ORDER_DAYS)
    supplier = forms.CharField(required=False)


class StatusBadge(NamedTuple):
    label: str
    tone: str = ""


def _status_badge(order: PurchaseOrder) -> StatusBadge:
    lines = order.lines.all()
    if order.status == PurchaseOrder.Status.CANCELLED:
        return StatusBadge("Cancelled")
    if order.status == PurchaseOrder.Status.OPEN:
        has_come = any(line.received for line in lines)
        return StatusBadge("Part received" if has_come else "On order", "warning")
    is_short = any(line.outstanding for line in lines)
    return StatusBadge("Rest cancelled") if is_short else StatusBadge("Received", "success")


def _asked_list(request: MemberRequest) -> tuple[ReorderList, int]:
    if not (query := ListQuery(request.GET)).is_valid():
        raise BadRequest(f"`days` is a number from 1 to {MAX_ORDER_DAYS}, and `supplier` a name.")
    days, supplier = (
        query.cleaned_data["days"] or DEFAULT_ORDER_DAYS,
        query.cleaned_data["supplier"],
    )
    return reorder_list(request.tenant_scope, days=days, supplier=supplier), days


def _typed_quantities(request: MemberRequest) -> dict[str, Decimal]:
    """By SKU. A blank is 0."""
    typed = {k.removeprefix(_FIELD): v for k, v in request.POST.items() if k.startswith(_FIELD)}
    try:
        return {sku: Decimal(str(text) or 0) for sku, text in typed.items()}
    except InvalidOperation:
        raise Invalid("Each quantity must be a number, such as 12 or 1.5.") from None


def _seen(request: MemberRequest, name: str) -> int:
    text = request.POST.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else -1


def _download(content: bytes | str, name: str, kind: str = spreadsheets.XLSX) -> HttpResponse:
    saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(content, content_type=kind, headers=saved_as)


@require_safe_or_post
@store_page
def reorder_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    if request.method == "POST":
        with show_refusals(request):
            quantities, after = _typed_quantities(request), _seen(request, "after")
            quantities |= _added_line(
                scope, request.POST.get("product", ""), request.POST.get("count", "")
            )
            made = purchase_orders.create_orders(scope, quantities=quantities, after=after)
            messages.success(request, f"Made {format_count(len(made), 'order')}. Nothing was sent.")
            return redirect("order", made[0].pk) if len(made) == 1 else redirect("orders")
        return redirect(request.get_full_path())
    after = purchase_orders.last_number(scope)
    found, days = _asked_list(request)
    shown = found.lines[:MAX_INPUTS]
    context = {
        "list": found,
        "suppliers": [(name, list(own)) for name, own in groupby(shown, lambda x: x.supplier)],
        "left_out": len(found.lines) - len(shown),
        "assumed_lead": any(x.cover.item.lead_days is None for x in shown) and DEFAULT_LEAD_DAYS,
        "days": days,
        "after": after,
    }
    return render(request, "orders/reorder.html", context)


@require_safe
@store_page
def reorder_csv(request: MemberRequest) -> HttpResponse:
    text, today = (
        spreadsheets.reorder_csv(_asked_list(request)[0]),
        request.tenant_scope.tenant.today(),
    )
    return _download(text, f"order-{today}.csv", "text/csv; charset=utf-8")


@require_safe
@store_page
def reorder_xlsx(request: MemberRequest) -> HttpResponse:
    content = spreadsheets.reorder_xlsx(_asked_list(request)[0])
    return _download(content, f"reorder-{request.tenant_scope.tenant.today()}.xlsx")


@require_safe
@store_page
def orders_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    open_first = Case(When(status=PurchaseOrder.Status.OPEN, then=0), default=1)
    with scoped(scope):
        rows = purchase_orders.orders_of(scope).order_by(open_first, "-number")
        page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
        orders = [
            (schemas.PurchaseOrder.of(x, scope.tenant.currency), _status_badge(x)) for x in page
        ]
    return render(request, "orders/list.html", {"page": page, "orders": orders})


@require_safe
@store_page
def order_page(request: MemberRequest, order_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    order = purchase_orders.find_order(scope, order_id)
    is_open = order.status == PurchaseOrder.Status.OPEN
    context = {
        "order": order,
        "total": schemas.PurchaseOrder.of(order, scope.tenant.currency).total_cost,
        "status": _status_badge(order),
        "is_open": is_open,
        "has_come": any(line.received for line in order.lines.all()),
        "is_receiving": is_open and "receive" in request.GET,
    }
    return render(request, "orders/order.html", context)


@require_safe
@store_page
def order_xlsx(request: MemberRequest, order_id: UUID) -> HttpResponse:
    order = purchase_orders.find_order(request.tenant_scope, order_id)
    content = spreadsheets.order_xlsx(order, request.tenant_scope.tenant)
    return _download(content, f"order-{order.number}.xlsx")


@require_POST
@store_page
def edit(request: MemberRequest, order_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    purchase_orders.find_order(scope, order_id)
    with show_refusals(request):
        quantities, version = _typed_quantities(request), _seen(request, "version")
        try:
            quantities |= _added_line(
                scope, request.POST.get("product", ""), request.POST.get("count", "")
            )
        except Invalid as error:  # The other quantities are still saved.
            messages.error(request, str(error))
        purchase_orders.edit_order(scope, order_id=order_id, quantities=quantities, version=version)
        messages.success(request, "The quantities are saved.")
    return redirect("order", order_id)


def _added_line(scope: Scope, text: str, count: str) -> dict[str, Decimal]:
    if not (text := storable(text).strip()[:300]):
        return {}
    if len(found := find_products(scope, text)) != 1:
        names = ", ".join(map(str, found[:8]))
        raise Invalid(f"“{text}” could be {names}." if found else f"No product matches “{text}”.")
    try:
        return {found[0].sku: Decimal(count or found[0].case_size or 1)}
    except InvalidOperation:
        raise Invalid("The quantity to add must be a number.") from None


@require_POST
@store_page
def receive(request: MemberRequest, order_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    purchase_orders.find_order(scope, order_id)
    with show_refusals(request):
        came, version = _typed_quantities(request), _seen(request, "version")
        order = purchase_orders.receive_order(
            scope, order_id=order_id, quantities=came, version=version
        )
        rest = " The rest stays on order." * (order.status == PurchaseOrder.Status.OPEN)
        messages.success(request, f"The delivery is booked in.{rest}")
    return redirect("order", order_id)


@require_POST
@store_page
def cancel(request: MemberRequest, order_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    purchase_orders.find_order(scope, order_id)
    with show_refusals(request):
        purchase_orders.cancel_order(scope, order_id=order_id, version=_seen(request, "version"))
    return redirect("order", order_id)
