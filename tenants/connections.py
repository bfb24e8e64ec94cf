"""Keeps a tenant whose writes wait for a lock from taking all of a process's connections."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore
from uuid import UUID
from weakref import WeakValueDictionary

from django.db import OperationalError, connection

SHARE = 0.75  # Of the pool.

_free, _free_lock = WeakValueDictionary[UUID, Semaphore](), Lock()


@contextmanager
def within_share(tenant_id: UUID) -> Iterator[None]:
    """Wait, with no connection, until the tenant may take one more. Give it back at the end."""
    pool = connection.pool  # type: ignore[attr-defined]
    if pool is None:  # The session is this thread's own.
        yield
        return
    with _free_lock:
        free = _free.setdefault(tenant_id, Semaphore(max(1, int(pool.max_size * SHARE))))
    if not free.acquire(timeout=pool.timeout):
        raise OperationalError(f"All of a tenant's connections were busy for {pool.timeout:g} s.")
    try:
        yield
    finally:
        try:
            connection.close()
        finally:
            free.release()
