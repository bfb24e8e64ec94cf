"""Rate limits, counted in Valkey so that all processes share them.

While Valkey cannot be reached, each process counts for itself.
"""

import logging
import math
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import limits
from django.conf import settings
from django.utils.crypto import salted_hmac
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from tenants.errors import TooMany

logger = logging.getLogger(__name__)
T = TypeVar("T")

RETRY_VALKEY_SECONDS = 5


class Rate:
    """One of SYMFONIC_RATES, for one caller. Valkey sees only a keyed hash of who that is."""

    def __init__(self, name: str, what: str, *who: object) -> None:
        self._what = what
        self._limit: limits.RateLimitItem | None = settings.SYMFONIC_RATES[name]
        self._key = name, salted_hmac("rate", repr(who), algorithm="sha256").hexdigest()

    def spend(self) -> None:
        """Count one use, atomically, or raise `TooMany`."""
        limit = self._limit
        if limit and not _with_limiter(lambda limiter: limiter.hit(limit, *self._key)):
            raise self._refusal(limit)

    def check(self) -> None:
        """Raise `TooMany` if no use is left."""
        limit = self._limit
        if limit and not _with_limiter(lambda limiter: limiter.test(limit, *self._key)):
            raise self._refusal(limit)

    def clear(self) -> None:
        if limit := self._limit:
            _with_limiter(lambda limiter: limiter.clear(limit, *self._key))

    def _refusal(self, limit: limits.RateLimitItem) -> TooMany:
        window = _with_limiter(lambda limiter: limiter.get_window_stats(limit, *self._key))
        seconds = max(1, math.ceil(window.reset_time - time.time()))
        wait = f"{seconds} s" if seconds < 120 else f"{math.ceil(seconds / 60)} minutes"
        return TooMany(f"Too many {self._what}. Try again in {wait}.", retry_after=seconds)


class _Limiters:
    def __init__(self, url: str) -> None:
        valkey = RedisStorage(
            url,
            key_prefix="symfonic:rate",
            socket_timeout=1,
            socket_connect_timeout=1,
            retry=Retry(NoBackoff(), 1),  # type: ignore[arg-type]
        )
        self.shared = FixedWindowRateLimiter(valkey)
        self.local = FixedWindowRateLimiter(MemoryStorage())
        self.down_until = 0.0


_limiters = cache(_Limiters)


def _with_limiter(call: Callable[[FixedWindowRateLimiter], T]) -> T:
    limiters = _limiters(settings.REDIS_URL)
    if time.monotonic() >= limiters.down_until:
        try:
            return call(limiters.shared)
        except RedisError as error:
            # Otherwise every request would wait out the timeout.
            limiters.down_until = time.monotonic() + RETRY_VALKEY_SECONDS
            logger.warning("Rate limits are counted in this process for now: %r", error)
    return call(limiters.local)
