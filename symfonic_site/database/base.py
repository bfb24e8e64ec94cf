"""Django's Postgres backend, with a pool that is whole again straight after a database restart."""

import select
import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool

MAX_PREPARED = 300
UNCHECKED_SECONDS = 2  # A connection that was used so lately is checked with no round trip.
# A managed service may keep pgvector in a schema of its own, as Supabase does.
_FIND_PGVECTOR = """
    SELECT set_config('search_path', current_setting('search_path') || ', ' || space, false)
    FROM pg_extension, LATERAL (SELECT extnamespace::regnamespace::text AS space) named
    WHERE extname = 'vector' AND to_regtype('halfvec') IS NULL
"""


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.prepared_max = MAX_PREPARED
        pool: Any = self.pool
        if pool is None:
            return connection
        try:
            if _may_be_dead(connection):
                ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # CONN_HEALTH_CHECKS would find the dead one by one, and sleep longer after each.
            pool.putconn(connection)
            pool.check()
            return super().get_new_connection(conn_params)
        connection.taken_at = time.monotonic()
        return connection

    def _configure_connection(self, connection: Any) -> bool:
        super()._configure_connection(connection)  # type: ignore[misc]
        connection.execute(_FIND_PGVECTOR)
        return True


def _may_be_dead(connection: Any) -> bool:
    """A server that ends closes its socket, which then has something to read."""
    if time.monotonic() - getattr(connection, "taken_at", 0) > UNCHECKED_SECONDS:
        return True
    poller = select.poll()
    poller.register(connection.fileno(), select.POLLIN)
    return bool(poller.poll(0))
