"""Health checks (/livez, /readyz, /healthz), and the middleware that serves them and /metrics."""

from collections.abc import Callable

import psycopg
import redis
from asgiref.sync import sync_to_async
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils.cache import add_never_cache_headers
from django.utils.decorators import async_only_middleware

from symfonic_site.broker import broker_client, worker_is_alive
from symfonic_site.csp import View
from symfonic_site.database.setup import pending_migrations
from symfonic_site.home import DISK_FULL_BYTES, free_bytes
from symfonic_site.metrics.exporter import metrics

_migrated = False


@async_only_middleware
def health_check_middleware(get_response: View) -> View:
    """A probe comes over plain HTTP and by address, so it skips the checks of scheme and host."""
    probes: dict[str, Callable[[HttpRequest], HttpResponse]] = {
        "/livez": livez,
        "/readyz": readyz,
        "/healthz": healthz,
        "/metrics": metrics,
    }

    async def answer(request: HttpRequest) -> HttpResponseBase:
        if request.path not in probes:
            return await get_response(request)
        response = await sync_to_async(probes[request.path])(request)
        add_never_cache_headers(response)
        # Keep Django from logging a 503 as an error at each poll.
        response._has_been_logged = True  # type: ignore[attr-defined]
        return response

    return answer


def livez(request: HttpRequest) -> JsonResponse:
    """It checks no service: restarting this process would not fix a database that is down."""
    return _status_response(process=True)


def readyz(request: HttpRequest) -> JsonResponse:
    """It ignores workers: without them pages are still served, and turns wait in the queue."""
    database = _database_is_up()
    return _status_response(
        database=database,
        broker=_broker_is_up(),
        migrations=database and _is_migrated(),
        disk=free_bytes() >= DISK_FULL_BYTES,
    )


def healthz(request: HttpRequest) -> JsonResponse:
    """200 once a turn can be served."""
    try:
        worker, reached = worker_is_alive("turns"), True
    except redis.RedisError:
        worker = reached = False
    return _status_response(database=_database_is_up(), broker=reached, worker=worker)


def _status_response(**checks: bool) -> JsonResponse:
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


def _broker_is_up() -> bool:
    try:
        return bool(broker_client().ping())
    except redis.RedisError:
        return False


def _is_migrated() -> bool:
    """Reading the migrations is slow, and this process's own never change."""
    global _migrated
    try:
        _migrated = _migrated or not pending_migrations()
    except Error:
        return False
    return _migrated


def _database_is_up() -> bool:
    pool = connection.pool  # type: ignore[attr-defined]
    try:
        pool.open()
        pool.check()
        # Django's own cursor would wait 30 seconds for the pool.
        with pool.connection(timeout=2):
            return True
    except psycopg.Error:
        return False
