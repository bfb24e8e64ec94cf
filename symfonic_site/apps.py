from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "symfonic_site"

    def ready(self) -> None:
        # Tasks bind to the default Celery app, which must exist before any is enqueued.
        import_module("symfonic_site.celery")
