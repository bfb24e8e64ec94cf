from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection

from tenants.models import Person
from tenants.scope import scoped


def test_a_pool_full_of_dead_connections_serves_the_next_query(scope):
    together = Barrier(12)

    def backend(_):
        with scoped(scope), connection.cursor() as cursor:
            together.wait()
            return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]

    with ThreadPoolExecutor(12) as threads:
        pids = list(threads.map(backend, range(12)))
    with connection.Database.connect(**connection.get_connection_params()) as outside:
        outside.execute("SELECT pg_terminate_backend(pid, 5000) FROM unnest(%s::int[]) pid", [pids])
    with scoped(scope):
        assert Person.objects.count() == 1
