"""`/healthz`: 200 once a turn can be served."""

import psycopg
import redis
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from symfonic_site.heartbeat import worker_is_alive


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    checks = {"database": _database_answers(), "broker": True, "worker": False}
    try:
        checks["worker"] = worker_is_alive("turns")
    except redis.RedisError:
        checks["broker"] = False
    response = JsonResponse(checks, status=200 if all(checks.values()) else 503)
    # "Not yet" is an answer, and no error to log at each poll.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response


def _database_answers() -> bool:
    pool = connection.pool  # type: ignore[attr-defined]
    try:
        pool.open()
        pool.check()
        # Django's own cursor would wait 30 seconds for the pool.
        with pool.connection(timeout=2):
            return True
    except psycopg.Error:
        return False
