"""The Celery app. Turns have a queue of their own, so that background work never delays one."""

import inspect
import os
from importlib import import_module
from typing import Any

from celery import Celery, bootsteps, signals

from symfonic_site.broker import Heartbeat, note_scheduled_task
from symfonic_site.logs import ids_among, work

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")


class Refill(bootsteps.StartStopStep):  # type: ignore[misc]
    """A task's end does not wake a full worker, whose free thread would idle for up to a second."""

    requires = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        worker.timer.call_repeatedly(0.05, lambda: None)


app = Celery("symfonic")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
app.steps["worker"].update([Heartbeat, Refill])


def _check_start(**_: object) -> None:
    # It imports models, which are not yet loaded when this module is.
    import_module("symfonic_site.production").refuse_unsafe_start()


def _watch_scheduler(**_: object) -> None:
    signals.after_task_publish.connect(note_scheduled_task)


def _give_way(options: dict[str, Any], **_: object) -> None:
    """On a machine that they share, turns get the processor before background work."""
    if options.get("queues") == ["background"] and hasattr(os, "nice"):
        os.nice(5)


def _leave_logging_to_django(**_: object) -> None:
    """With no receiver, Celery would set its own level and add handlers with its own format."""


def _name_work(task: Any, args: list[object], kwargs: dict[str, object], **_: object) -> None:
    arguments = dict(zip(inspect.signature(task.run).parameters, args, strict=False)) | kwargs
    work.set({"task": task.name, **ids_among(arguments)})


def _end_work(**_: object) -> None:
    work.set(None)


signals.celeryd_init.connect(_give_way)
signals.worker_init.connect(_check_start)
signals.beat_init.connect(_check_start)
signals.beat_init.connect(_watch_scheduler)
signals.setup_logging.connect(_leave_logging_to_django)
signals.task_prerun.connect(_name_work)
signals.task_postrun.connect(_end_work)
