"""The Celery app. Turns have a queue of their own, so that background work never delays one."""

import os
from importlib import import_module
from typing import Any

from celery import Celery, bootsteps, signals

from symfonic_site.broker import WorkerHeartbeat, record_scheduler_heartbeat
from symfonic_site.garbage import tune_garbage_collector

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")


class JobSlots(bootsteps.StartStopStep):  # type: ignore[misc]
    """Tells the job worker how many threads it has. It imports models, so not before now."""

    def start(self, worker: Any) -> None:
        _share_threads(worker.concurrency, list(worker.app.amqp.queues.consume_from))

    def close(self, worker: Any) -> None:
        """Threads finish the jobs that they have, and claim no more."""
        _share_threads(0, [])


def _share_threads(threads: int, queues: list[str]) -> None:
    import_module("tenants.job_worker").share_threads(threads, queues)


app = Celery("symfonic")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()
app.steps["worker"].update([WorkerHeartbeat, JobSlots])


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


signals.worker_ready.connect(tune_garbage_collector)
signals.celeryd_init.connect(_lower_background_priority)
signals.worker_init.connect(_check_production_safety)
signals.beat_init.connect(_check_production_safety)
signals.beat_init.connect(_connect_scheduler_heartbeat)
signals.setup_logging.connect(_leave_logging_to_django)
