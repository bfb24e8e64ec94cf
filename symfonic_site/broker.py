"""A client of the broker that gives up quickly, for signs of life and for counts."""

from functools import cache

import redis
from django.conf import settings


def broker() -> redis.Redis:
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2)
