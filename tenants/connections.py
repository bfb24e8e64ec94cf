"""A per-tenant limit on pooled database connections.

A tenant whose writes wait for a lock could otherwise take all of a process's connections.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import Lock, Semaphore, local
from uuid import UUID
from weakref import WeakValueDictionary

from django.db import OperationalError, connection

SHARE = 0.75  # Of the pool.

_semaphores, _semaphores_lock = WeakValueDictionary[UUID, Semaphore](), Lock()


class _ThreadState(local):
    is_exempt = False


_thread = _ThreadState()


@contextmanager
def connection_slot(tenant_id: UUID) -> Iterator[None]:
    """Wait, holding no connection, for one of the tenant's slots. Release both at the end."""
    pool = connection.pool  # type: ignore[attr-defined]
    if pool is None:  # With no pool, this thread has its own connection.
        yield
        return
    slot = (
        nullcontext()
        if _thread.is_exempt
        else _acquire_slot(tenant_id, pool.max_size, pool.timeout)
    )
    with slot, over_quota():  # On-commit hooks must not wait for a second slot.
        try:
            yield
        finally:
            connection.close()


@contextmanager
def over_quota() -> Iterator[None]:
    """For work that must not queue behind the tenant's writes, or that one of them waits for."""
    before, _thread.is_exempt = _thread.is_exempt, True
    try:
        yield
    finally:
        _thread.is_exempt = before


@contextmanager
def _acquire_slot(tenant_id: UUID, pool_size: int, timeout: float) -> Iterator[None]:
    with _semaphores_lock:
        free = _semaphores.setdefault(tenant_id, Semaphore(max(1, int(pool_size * SHARE))))
    if not free.acquire(blocking=False):
        connection.close()  # A request may still hold the one that authenticated it.
        if not free.acquire(timeout=timeout):
            raise OperationalError(f"A tenant's connections were all busy for {timeout:g} s.")
    try:
        yield
    finally:
        free.release()
