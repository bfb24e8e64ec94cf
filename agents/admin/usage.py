"""The Usage page, for whoever operates the tenant."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from agents.pages.usage import show_usage
from tenants.admin.access import operator_scope
from tenants.admin.base import TenantAdmin
from tenants.admin.site import site
from tenants.models import Budget


@admin.register(Budget, site=site)
class UsageAdmin(TenantAdmin):
    title = "Usage"

    def get_urls(self) -> list[URLPattern]:
        return super().get_urls()[:1]  # It has no page for a row.

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = site.each_context(request) | {"title": self.title}
        return show_usage(request, operator_scope(request), "admin/usage.html", context)
