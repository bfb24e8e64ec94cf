"""Database calls from async code. Each function passed in must end by leaving a `scoped` block."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from asgiref.sync import sync_to_async

from tenants.connections import over_quota

T = TypeVar("T")

# Channels' own helper would queue every socket's query on one thread.
_READERS = ThreadPoolExecutor(12, thread_name_prefix="reader")


async def read_off_loop(function: Callable[[], T]) -> T:
    """All tenants share these threads, so the function must wait for no lock."""
    reading = over_quota()(function)
    return await sync_to_async(reading, thread_sensitive=False, executor=_READERS)()


async def write_off_loop(function: Callable[[], T]) -> T:
    """In a thread of its own, as a request has, since it may wait for the tenant's lock."""
    thread = ThreadPoolExecutor(1, thread_name_prefix="writer")
    try:
        return await sync_to_async(function, thread_sensitive=False, executor=thread)()
    finally:
        thread.shutdown(wait=False)
