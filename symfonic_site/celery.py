"""The Celery app. Turns have a queue of their own, so that background work never delays one."""

import os

from celery import Celery

from symfonic_site.heartbeat import Heartbeat

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")

app = Celery("symfonic")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
app.steps["worker"].add(Heartbeat)
