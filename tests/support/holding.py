"""Takes a tenant's connections, as its writes do while they wait for its lock."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier, Event

from django.db import connection

from tenants.connections import SHARE
from tenants.scope import scoped

HANG = 60


@contextmanager
def share_taken(scope, but=0):
    count = int(connection.pool.max_size * SHARE) - but
    inside, done = Barrier(count + 1), Event()

    def hold():
        with scoped(scope):
            inside.wait(HANG)
            done.wait(HANG)

    with ThreadPoolExecutor(count) as threads:
        held = [threads.submit(hold) for _ in range(count)]
        try:
            inside.wait(HANG)
            yield
        finally:
            done.set()
    for each in held:
        each.result()
