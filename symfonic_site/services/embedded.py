"""The services' URLs, and starting and stopping the embedded servers.

Any number of commands share one pair of servers per home. The first starts them and the last
stops them.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import redis
from django.core.exceptions import ImproperlyConfigured

from symfonic_site.home import home
from symfonic_site.services.errors import ServiceError
from symfonic_site.services.locks import is_locked, locked
from symfonic_site.services.postgres import Postgres
from symfonic_site.services.server import Server
from symfonic_site.services.valkey import Valkey


def database_url() -> str:
    """The database's address, in django-environ's form. Starts nothing."""
    return _configured_url("DATABASE_URL", "postgres://", "postgresql://") or Postgres().url()


def redis_url() -> str:
    """The broker's address, in redis-py's form. Starts nothing."""
    return _configured_url("REDIS_URL", "redis://", "rediss://", "unix://") or Valkey().url()


def database_is_embedded() -> bool:
    return not os.environ.get("DATABASE_URL")


def broker_is_embedded() -> bool:
    return not os.environ.get("REDIS_URL")


def check_broker() -> None:
    """Fail at once, with the cause. Celery would retry for minutes."""
    try:
        with redis.Redis.from_url(
            redis_url(), socket_timeout=10, socket_connect_timeout=10
        ) as client:
            client.ping()
            is_cluster = _is_cluster(client)
    except (redis.RedisError, ValueError) as error:
        raise ServiceError(f"Cannot reach the broker (see REDIS_URL): {error}") from error
    if is_cluster:
        raise ServiceError("The broker is in cluster mode, which Celery cannot use. Use one node.")


def _is_cluster(client: redis.Redis) -> bool:
    try:
        return bool(client.info("cluster").get("cluster_enabled"))
    except redis.ResponseError:  # A managed service may forbid the command.
        return False


@contextmanager
def running_services() -> Iterator[None]:
    """Keep the embedded servers up for this block, installing and starting them if need be."""
    servers = _embedded_servers()
    if not servers:
        yield
        return
    control, users = home() / "control.lock", home() / "users.lock"
    try:
        # The kernel drops a killed command's lock, so the count of users is never stale.
        with locked(users, shared=True):
            with locked(control):
                for server in servers:
                    server.start()
            yield
    finally:
        with locked(control):
            if not is_locked(users):
                _stop(servers)


@contextmanager
def stopped_services() -> Iterator[None]:
    """Keep the embedded servers down for this block. A command that needs them waits."""
    with locked(home() / "control.lock"):
        if is_locked(home() / "users.lock"):
            raise ServiceError(f"`serve` or another command is using {home()}. Stop it first.")
        _stop(_embedded_servers())  # A command that was killed leaves them up.
        yield


def restart_dead_services() -> None:
    """Inside `running_services`, start again any embedded server that has died."""
    for server in _embedded_servers():
        if server.main_process() is None:
            print(f"The embedded {server.name} stopped. Starting it again.", file=sys.stderr)
            with locked(home() / "control.lock"):
                server.start()


def _stop(servers: list[Server]) -> None:
    # Ask all before waiting for any, in case a second Ctrl-C cuts the wait short.
    for server in servers:
        server.ask_to_stop()
    for server in servers:
        server.wait_until_stopped()


def _configured_url(variable: str, *schemes: str) -> str | None:
    url = os.environ.get(variable)
    if url and not url.startswith(schemes):
        # The value is not quoted, since it may hold a password.
        raise ImproperlyConfigured(
            f"{variable} must start with {' or '.join(schemes)}. Unset it for an embedded server."
        )
    return url


def _embedded_servers() -> list[Server]:
    kinds: dict[str, type[Server]] = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey}
    return [kind() for variable, kind in kinds.items() if not os.environ.get(variable)]
