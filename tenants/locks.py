"""A lock on a name, for what has no row to lock."""

from django.db import connection


def lock_name(name: str) -> None:
    """Take turns with whoever locks the same name, until this transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])
