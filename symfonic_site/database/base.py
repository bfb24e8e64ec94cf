"""Django's Postgres backend, with a pool that is whole again straight after a database restart."""

from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        pool: Any = self.pool
        if pool is None:
            return connection
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.OperationalError:
            # CONN_HEALTH_CHECKS would find the dead one by one, and sleep longer after each.
            pool.putconn(connection)
            pool.check()
            return super().get_new_connection(conn_params)
        return connection
