"""Private copies of Postgres and Valkey, for when DATABASE_URL or REDIS_URL is unset.

Any number of commands share one pair of servers per home. The first starts them and the last
stops them.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from symfonic_site.home import home
from symfonic_site.services.locks import is_locked, locked
from symfonic_site.services.postgres import Postgres
from symfonic_site.services.server import Server
from symfonic_site.services.valkey import Valkey


def database_url() -> str:
    """The database's address, in django-environ's form. Starts nothing."""
    return os.environ.get("DATABASE_URL") or Postgres().url()


def redis_url() -> str:
    """The broker's address, in redis-py's form. Starts nothing."""
    return os.environ.get("REDIS_URL") or Valkey().url()


def database_is_embedded() -> bool:
    return not os.environ.get("DATABASE_URL")


@contextmanager
def running_services() -> Iterator[None]:
    """Keep the embedded servers up for this block, installing and starting them if need be."""
    servers = _embedded()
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
                # Ask all before waiting for any, in case a second Ctrl-C cuts the wait short.
                for server in servers:
                    server.ask_to_stop()
                for server in servers:
                    server.wait_until_stopped()


def revive_services() -> None:
    """Inside `running_services`, start again any embedded server that has died."""
    for server in _embedded():
        if server.main_process() is None:
            with locked(home() / "control.lock"):
                server.start()


def _embedded() -> list[Server]:
    kinds: dict[str, type[Server]] = {"DATABASE_URL": Postgres, "REDIS_URL": Valkey}
    return [kind() for variable, kind in kinds.items() if not os.environ.get(variable)]
