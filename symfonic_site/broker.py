"""Direct use of Valkey: a client with short timeouts, and heartbeats for the health checks."""

import logging
from functools import cache
from typing import Any

import redis
from celery import bootsteps
from django.conf import settings

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
_SCHEDULER_KEY = "symfonic:scheduler"


def broker_client() -> redis.Redis:
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2)


def worker_is_alive(queue: str) -> bool:
    return bool(broker_client().exists(_worker_key(queue)))


def scheduler_is_alive() -> bool:
    return bool(broker_client().exists(_SCHEDULER_KEY))


class WorkerHeartbeat(bootsteps.StartStopStep):  # type: ignore[misc]
    """Runs on the worker's own event loop, which starts only once it consumes its queues."""

    requires = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        keys = [_worker_key(queue) for queue in worker.app.amqp.queues.consume_from]
        worker.timer.call_after(0, _record_heartbeat, (keys,))
        worker.timer.call_repeatedly(HEARTBEAT_SECONDS, _record_heartbeat, (keys,))


def record_scheduler_heartbeat(**_: object) -> None:
    """Called whenever beat sends a task, which is every 2 s, so a hung beat is noticed too."""
    _record_heartbeat([_SCHEDULER_KEY])


def _record_heartbeat(keys: list[str]) -> None:
    try:
        for key in keys:
            broker_client().set(key, 1, ex=5 * HEARTBEAT_SECONDS)
    except redis.RedisError as error:
        logger.warning("The heartbeat was not stored: %s", error)


def _worker_key(queue: str) -> str:
    return f"symfonic:worker:{queue}"
