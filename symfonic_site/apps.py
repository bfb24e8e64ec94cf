import os
from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.contrib.admin import apps as admin_apps

from symfonic_site.logs import capture_warnings_and_errors, log_format


class SiteConfig(AppConfig):
    name = "symfonic_site"

    def ready(self) -> None:
        # Tasks bind to the default Celery app, which must exist before any is enqueued.
        import_module("symfonic_site.celery")
        if log_format(os.environ) == "json":
            capture_warnings_and_errors()
        if settings.SYMFONIC_METRICS_TOKEN:
            import_module("symfonic_site.metrics.counters").start_counting()


class OperatorAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "tenants.admin.site.default_site"

    def ready(self) -> None:
        super().ready()
        # After every app's own, since ours for users replaces any other.
        for name in ("accounts", "audit", "people"):
            import_module(f"tenants.admin.{name}")
