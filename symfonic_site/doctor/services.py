"""Checks of Postgres, the broker, and the workers."""

from collections.abc import Iterator

from django.core.management import CommandError

from symfonic_site.broker import scheduler_is_alive, worker_is_alive
from symfonic_site.database.setup import direct_connection
from symfonic_site.doctor.findings import Result
from symfonic_site.home import DISK_FULL_BYTES, DISK_LOW_BYTES, free_bytes, home
from symfonic_site.processes import THREADS_BY_QUEUE
from symfonic_site.services.embedded import broker_is_embedded, check_broker, database_is_embedded
from symfonic_site.services.errors import ServiceError

_RUN_SERVE = "Run `serve`, which starts it, or names the cause if it cannot."
_PGVECTOR_VERSION_SQL = "SELECT extversion FROM pg_extension WHERE extname = 'vector'"


def inspect_database() -> Iterator[Result]:
    try:
        with direct_connection() as direct:
            major = direct.info.server_version // 10_000
            vector = direct.execute(_PGVECTOR_VERSION_SQL).fetchone()
    except CommandError as error:
        if database_is_embedded():
            yield Result("failed", f"No embedded Postgres answers in {home()}.", _RUN_SERVE)
        else:
            yield Result("failed", str(error), "Start Postgres, or correct DATABASE_URL.")
        return
    if vector is None:
        fix = "Install pgvector, and as a superuser run `CREATE EXTENSION vector` in this database."
        yield Result("failed", f"Postgres {major} answers, but lacks pgvector.", fix)
    elif [int(part) for part in vector[0].split(".")[:2]] < [0, 8]:
        fix = "Install 0.8 or later, and as a superuser run `ALTER EXTENSION vector UPDATE`."
        yield Result("failed", f"pgvector {vector[0]} is too old.", fix)
    else:
        yield Result("ok", f"Postgres {major} answers, with pgvector {vector[0]}.")


def inspect_broker() -> Iterator[Result]:
    try:
        check_broker()
    except ServiceError as error:
        if broker_is_embedded():
            yield Result("failed", f"No embedded Valkey answers in {home()}.", _RUN_SERVE)
        else:
            yield Result("failed", str(error), "Start Valkey or Redis, or correct REDIS_URL.")
    else:
        yield Result("ok", "The broker answers.")


def workers() -> Iterator[Result]:
    alive = {f"worker for the queue `{name}`": worker_is_alive(name) for name in THREADS_BY_QUEUE}
    for process, is_alive in (alive | {"scheduler (beat)": scheduler_is_alive()}).items():
        if is_alive:
            yield Result("ok", f"A {process} is running.")
        else:
            fix = "Run `serve`, or start that process with the same REDIS_URL."
            yield Result("failed", f"No {process} is running.", fix)


def inspect_disk() -> Iterator[Result]:
    free = free_bytes()
    message = f"The disk of {home()} has {free // 2**20:,} MB free."
    if free >= DISK_LOW_BYTES:
        yield Result("ok", message)
    else:
        fix = "Free some space, or move the home. On a full disk the embedded database stops."
        yield Result("failed" if free < DISK_FULL_BYTES else "warning", message, fix)
