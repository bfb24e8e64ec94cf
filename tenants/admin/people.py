"""Finding one person, to export or erase their data."""

from typing import Any, cast
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin, choice_filter, column, show_refusals
from tenants.admin.display import when, who, with_usernames
from tenants.admin.site import site
from tenants.errors import Refusal
from tenants.models import Person
from tenants.models.privacy_rule import ruled_models
from tenants.people import KEY_PREFIX, MEMBER_PREFIX
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import download_response, export_data
from tenants.scope import scoped

_COUNTED = ("Conversation", "Memory")


@admin.register(Person, site=site)
class PersonAdmin(TenantAdmin):
    title = "People"
    empty = "Members appear here once they sign in, and others once a program names them."
    verbs = ("export",)
    list_display = ("person", "kind", "first_seen")
    list_filter = (
        choice_filter(
            "kind",
            {
                "member": Q(external_id__startswith=MEMBER_PREFIX),
                "customer": Q(is_customer=True),
            },
        ),
    )
    search_fields = ("external_id",)
    ordering = ("-created_at",)

    first_seen = column("First seen", "created_at", when)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Person]:
        people = with_usernames().filter(tenant=operator_scope(request).tenant_id)
        return people.order_by(*self.ordering)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        names = ("external_id", "username", "email")
        found = Q(*((f"{x}__icontains", search_term.strip()) for x in names), _connector=Q.OR)
        return queryset.filter(found), False

    def get_urls(self) -> list[URLPattern]:
        erase = site.admin_view(self.erase, atomic=False)  # An erasure retries its transaction.
        own = path("<uuid:object_id>/erase/", erase, name=self._name("erase"))
        return [own, *super().get_urls()]

    def person(self, row: Person) -> str:
        return who(row)

    def kind(self, row: Person) -> str:
        if row.external_id.startswith((MEMBER_PREFIX, KEY_PREFIX)):
            return str(capfirst(row.external_id.partition(":")[0]))
        return "Customer" if row.is_customer else "Named by a program"

    def show(self, request: HttpRequest, row: Person) -> HttpResponse:
        counts = [
            (model._meta.verbose_name_plural, rule.rows(model, row.tenant_id, row.pk).count())
            for model, rule in ruled_models()
            if model.__name__ in _COUNTED
        ]
        context = {"title": who(row), "person": row, "kind": self.kind(row), "counts": counts}
        confirmation = confirmation_for(operator_scope(request))
        return site.page(request, "person", context | {"confirmation": confirmation})

    @method_decorator(require_POST)
    def export(self, request: HttpRequest, row: Person) -> HttpResponse:
        scope = operator_scope(request)
        with show_refusals(request):
            chunks = export_data(scope, user_id=row.external_id)
            return cast(HttpResponse, download_response(request, scope, chunks))
        return self.back_to(row)

    def erase(self, request: HttpRequest, object_id: UUID) -> HttpResponse:
        with scoped(scope := operator_scope(request)):
            row = get_object_or_404(self.get_queryset(request), pk=object_id)
        if request.method != "POST":
            return self.back_to(row)
        try:
            typed = request.POST.get("confirmation", "")
            erase_data(scope, user_id=row.external_id, confirmation=typed)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return self.back_to(row)
        messages.success(request, "Their data is erased.")
        return redirect(f"admin:{self._name('changelist')}")
