import os
from importlib import import_module

from django.apps import AppConfig
from django.conf import settings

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
