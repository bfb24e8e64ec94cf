"""Readies the database before a command uses it, and lets go of it afterwards."""

import sys

import psycopg
from django.core.management import CommandError, call_command
from django.db import connection, connections
from django.db.migrations.executor import MigrationExecutor

MIGRATION_LOCK = int.from_bytes(b"symfonic")


def check_database() -> None:
    """Fail at once, with the cause. The pool would retry until its timeout, and then name none."""
    try:
        psycopg.connect(**{"connect_timeout": 10, **connection.get_connection_params()}).close()
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0]
        raise CommandError(f"Cannot reach the database (see DATABASE_URL): {cause}") from error


def apply_pending_migrations() -> None:
    """Migrate if anything is pending. Of commands that start together, one does the work."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    print("Updating the database's tables...", file=sys.stderr)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        # A failure ends the command, and the lock goes with its connection.
        call_command("migrate", interactive=False, verbosity=0)
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def close_connections() -> None:
    """Close connections and pools, which would otherwise complain when the database stops."""
    for opened in connections.all(initialized_only=True):
        opened.close()
        opened.close_pool()  # type: ignore[attr-defined]
