"""A worker's sign of life, kept in Valkey for the health check."""

import logging
from functools import cache
from typing import Any

import redis
from celery import bootsteps
from django.conf import settings

logger = logging.getLogger(__name__)

INTERVAL = 2


def worker_is_alive(queue: str) -> bool:
    return bool(_client().exists(_key(queue)))


class Heartbeat(bootsteps.StartStopStep):  # type: ignore[misc]
    """Runs on the worker's own event loop, which starts only once it consumes its queues."""

    requires = {"celery.worker.components:Timer"}

    def start(self, worker: Any) -> None:
        queues = list(worker.app.amqp.queues.consume_from)
        worker.timer.call_after(0, _beat, (queues,))
        worker.timer.call_repeatedly(INTERVAL, _beat, (queues,))


def _beat(queues: list[str]) -> None:
    try:
        for queue in queues:
            _client().set(_key(queue), 1, ex=5 * INTERVAL)
    except redis.RedisError as error:
        logger.warning("The worker's heartbeat was not stored: %s", error)


def _key(queue: str) -> str:
    return f"symfonic:worker:{queue}"


@cache
def _client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2)
