"""Database housekeeping for commands: checking the role, migrating, and closing connections."""

import sys
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection, connections
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor

MIGRATION_LOCK = int.from_bytes(b"symfonic")
ROLE_BYPASSES_SECURITY = (
    "SELECT 1 FROM pg_roles WHERE rolname = user AND (rolsuper OR rolbypassrls)"
)


def check_database() -> None:
    """Refuse a database that cannot be reached, or that would not keep tenants apart."""
    with direct_connection() as direct:
        if direct.execute(ROLE_BYPASSES_SECURITY).fetchone() and not settings.ALLOW_INSECURE_PROD:
            raise CommandError(
                "The role in DATABASE_URL is a superuser or has BYPASSRLS, so it skips the "
                "row-level security that keeps tenants apart. Use an ordinary role."
            )


def direct_connection(seconds: int = 10) -> psycopg.Connection[Any]:
    """Not through the pool, which would retry until its timeout and then name no cause."""
    try:
        return psycopg.connect(**{"connect_timeout": seconds, **connection.get_connection_params()})
    except psycopg.OperationalError as error:
        cause = str(error).splitlines()[0]
        raise CommandError(f"Cannot reach the database (see DATABASE_URL): {cause}") from error


def pending_migrations() -> list[Migration]:
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return [migration for migration, _ in plan]


def apply_pending_migrations() -> None:
    """Migrate if anything is pending. Of commands that start together, one does the work."""
    if not pending_migrations():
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
