"""The base admin for a tenant's table: Django's change list, and custom pages for one row."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, ClassVar
from uuid import UUID

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.views.decorators.http import require_safe

from tenants.admin.access import operator_scope
from tenants.admin.site import site
from tenants.errors import Refusal


class TenantAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """It has none of Django's forms, so it saves nothing itself and writes no `LogEntry`.

    Attributes:
        verbs: Methods that take a request and a row, served at `<id>/<verb>/`.
    """

    title: ClassVar[str]
    empty: ClassVar[str]
    verbs: ClassVar[tuple[str, ...]] = ()

    has_own_rules = True
    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()

    def show(self, request: HttpRequest, row: Any) -> HttpResponse:
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        views = {"change": require_safe(self.show), **{v: getattr(self, v) for v in self.verbs}}
        return [
            path("", site.admin_view(self.changelist_view), name=self._name("changelist")),
            *(
                path(
                    "<uuid:object_id>/" + ("" if verb == "change" else f"{verb}/"),
                    site.admin_view(self._with_row),
                    {"view": view},
                    name=self._name(verb),
                )
                for verb, view in views.items()
            ),
        ]

    def _name(self, verb: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{verb}"

    def _with_row(self, request: HttpRequest, object_id: UUID, view: Any) -> Any:
        return view(request, get_object_or_404(self.get_queryset(request), pk=object_id))

    def back_to(self, row: Any) -> HttpResponseRedirect:
        return redirect(f"admin:{self._name('change')}", row.pk)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(tenant=operator_scope(request).tenant_id)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.title, **(extra_context or {})})

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup in [getattr(each, "parameter_name", None) for each in self.list_filter]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return operator_scope(request).is_admin

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_add_permission = has_delete_permission = has_change_permission


@contextmanager
def show_refusals(request: HttpRequest, about: str = "") -> Iterator[None]:
    """Roll back the block's writes on a `Refusal`, and show it as an error message."""
    try:
        with transaction.atomic():
            yield
    except Refusal as refusal:
        messages.error(request, f"{about}: {refusal}" if about else str(refusal))


def choice_filter(name: str, conditions: Mapping[str, Q]) -> type[admin.SimpleListFilter]:
    class Filter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
            return [(value, value.capitalize()) for value in conditions]

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            value = self.value()
            return queryset.filter(conditions.get(value, Q(pk=None))) if value else queryset

    return Filter


def field_filter(field: str, values: list[str]) -> type[admin.SimpleListFilter]:
    return choice_filter(field, {value: Q(**{field: value}) for value in values})


def column(label: str, path: str, show: Callable[[Any], str] = str) -> Callable[[Any, Any], str]:
    """A method for `list_display` that shows a row's attribute, which may be a dotted path."""
    return admin.display(description=label)(lambda _, row: show(attrgetter(path)(row)))
