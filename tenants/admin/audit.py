"""The audit log, to read, filter, verify and export."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.views.decorators.http import require_safe

from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin
from tenants.admin.display import who, with_usernames
from tenants.admin.site import site
from tenants.audit import ChainHead, export_csv, filter_entries, verify_chain
from tenants.errors import Invalid
from tenants.models import ApiKey, AuditEntry
from tenants.scope import Scope


def _day_field(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}),
    )


class AuditFilterForm(forms.Form):
    action = forms.CharField(required=False, max_length=60)
    actor = forms.CharField(required=False, max_length=60)
    target = forms.CharField(required=False, max_length=60)
    start = _day_field("From")
    end = _day_field("To")
    before = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)


@admin.register(AuditEntry, site=site)
class AuditAdmin(TenantAdmin):
    title = "Audit log"

    def get_urls(self) -> list[URLPattern]:
        export = site.admin_view(require_safe(self._read))
        listing = super().get_urls()[0]
        return [
            listing,
            path("export/", export, {"export": True}, name=self._name("export")),
            path("verify/", site.admin_view(require_safe(self.verify)), name=self._name("verify")),
        ]

    def verify(self, request: HttpRequest) -> HttpResponseBase:
        context: dict[str, Any] = {"title": "Verify the audit log"}
        context["given"] = given = request.GET.get("head", "").strip()
        try:
            earlier = ChainHead.parse(given) if given else None
            context["chain"] = verify_chain(operator_scope(request), earlier=earlier)
        except Invalid as error:
            context["refusal"] = str(error)
        return site.page(request, "audit_verify", context)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return self._read(request)

    def _read(self, request: HttpRequest, export: bool = False) -> HttpResponseBase:
        scope, form, found = operator_scope(request), AuditFilterForm(request.GET), []
        if form.is_valid():
            before = form.cleaned_data.pop("before")
            try:
                entries = filter_entries(scope, **form.cleaned_data)
            except Invalid as error:
                form.add_error(None, str(error))
            else:
                if export:
                    return export_csv(scope, entries=entries)
                entries = entries.filter(sequence__lt=before) if before else entries
                found = list(entries.order_by("-sequence")[: self.list_per_page + 1])
        shown = found[: self.list_per_page]
        older = shown[-1].sequence if len(found) > len(shown) else None
        context: dict[str, Any] = {"title": self.title, "form": form, "older": older}
        names = _actor_names(scope, shown)
        context["entries"] = [(x, names.get(x.actor, "Someone since erased")) for x in shown]
        page = site.page(request, "audit", context)
        page.status_code = 400 if form.errors else 200
        return page


def _actor_names(scope: Scope, entries: list[AuditEntry]) -> dict[str, str]:
    ids = [name for entry in entries if (name := entry.actor.partition(":")[2])]
    people = with_usernames().filter(tenant=scope.tenant_id, pseudonym__in=ids)
    keys = dict(ApiKey.objects.filter(tenant=scope.tenant_id, pk__in=ids).values_list("pk", "name"))
    return {
        "system": "The system",
        **{f"key:{pk}": "An API key" for pk in ids},
        **{f"key:{pk}": f"The key “{name}”" for pk, name in keys.items() if name},
        **{f"person:{person.pseudonym}": who(person) for person in people},
    }
