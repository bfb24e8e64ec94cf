"""The Celery app. Turns have a queue of their own, so that background work never delays one."""

import os
from importlib import import_module

from celery import Celery
from celery.signals import beat_init, worker_init

from symfonic_site.heartbeat import Heartbeat

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")

app = Celery("symfonic")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
app.steps["worker"].add(Heartbeat)


def _check_start(**_: object) -> None:
    # It imports models, which are not yet loaded when this module is.
    import_module("symfonic_site.production").refuse_unsafe_start()


worker_init.connect(_check_start)
beat_init.connect(_check_start)
