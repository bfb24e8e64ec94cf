"""`/healthz`: 200 once a turn can be served."""

import psycopg
import redis
from asgiref.sync import sync_to_async
from django.db import connection
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.utils.decorators import async_only_middleware
from django.views.decorators.cache import never_cache

from symfonic_site.heartbeat import worker_is_alive
from symfonic_site.policy import View


@async_only_middleware
def answer_probes(get_response: View) -> View:
    """A probe comes over plain HTTP and by address, so it skips the checks of scheme and host."""

    async def answer(request: HttpRequest) -> HttpResponseBase:
        if request.path == "/healthz":
            return await sync_to_async(healthz)(request)
        return await get_response(request)

    return answer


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
