"""A client of the broker that gives up quickly, for signs of life and for counts."""

import logging
from functools import cache
from typing import Any

import redis
from celery import bootsteps
from django.conf import settings

logger = logging.getLogger(__name__)

INTERVAL = 2
SCHEDULER_KEY = "symfonic:scheduler"


def broker() -> redis.Redis:
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2)


def worker_is_alive(queue: str) -> bool:
    return bool(broker().exists(_key(queue)))


def scheduler_is_alive() -> bool:
    return bool(broker().exists(SCHEDULER_KEY))


class Heartbeat(bootsteps.StartStopStep):  # type: ignore[misc]
    """Runs on the worker's own event loop, which starts only once it consumes its queues."""

    requires = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        keys = [_key(queue) for queue in worker.app.amqp.queues.consume_from]
        worker.timer.call_after(0, _beat, (keys,))
        worker.timer.call_repeatedly(INTERVAL, _beat, (keys,))


def note_scheduled_task(**_: object) -> None:
    """Beat sends a task every INTERVAL, so a beat that hangs falls silent too."""
    _beat([SCHEDULER_KEY])


def _beat(keys: list[str]) -> None:
    try:
        for key in keys:
            broker().set(key, 1, ex=5 * INTERVAL)
    except redis.RedisError as error:
        logger.warning("The heartbeat was not stored: %s", error)


def _key(queue: str) -> str:
    return f"symfonic:worker:{queue}"
