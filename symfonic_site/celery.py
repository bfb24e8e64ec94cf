"""The Celery app. Turns have a queue of their own, so that background work never delays one."""

import inspect
import os
from importlib import import_module
from typing import Any

from celery import Celery, bootsteps, signals

from symfonic_site.broker import WorkerHeartbeat, record_scheduler_heartbeat
from symfonic_site.logs import task_context, uuid_arguments

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")


class Refill(bootsteps.StartStopStep):  # type: ignore[misc]
    """A task's end does not wake a full worker, whose free thread would idle up to a second."""

    requires = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        worker.timer.call_repeatedly(0.05, lambda: None)


app = Celery("symfonic")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
app.steps["worker"].update([WorkerHeartbeat, Refill])


def _check_production_safety(**_: object) -> None:
    # It imports models, which are not yet loaded when this module is.
    import_module("symfonic_site.production").refuse_unsafe_start()


def _connect_scheduler_heartbeat(**_: object) -> None:
    signals.after_task_publish.connect(record_scheduler_heartbeat)


def _lower_background_priority(options: dict[str, Any], **_: object) -> None:
    """On a shared machine, turns get the CPU before background work."""
    if options.get("queues") == ["background"] and hasattr(os, "nice"):
        os.nice(5)


def _leave_logging_to_django(**_: object) -> None:
    """With no receiver, Celery would set its own level and add handlers with its own format."""


def _set_log_context(task: Any, args: list[object], kwargs: dict[str, object], **_: object) -> None:
    arguments = dict(zip(inspect.signature(task.run).parameters, args, strict=False)) | kwargs
    task_context.set({"task": task.name, **uuid_arguments(arguments)})


def _clear_log_context(**_: object) -> None:
    task_context.set(None)


signals.celeryd_init.connect(_lower_background_priority)
signals.worker_init.connect(_check_production_safety)
signals.beat_init.connect(_check_production_safety)
signals.beat_init.connect(_connect_scheduler_heartbeat)
signals.setup_logging.connect(_leave_logging_to_django)
signals.task_prerun.connect(_set_log_context)
signals.task_postrun.connect(_clear_log_context)
