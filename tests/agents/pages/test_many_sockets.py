import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.conf import settings
from django.db import connection

from tests.agents.pages.members import read_until, send, text_of
from tests.support.model_server import Reply
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system

SOCKETS = 200
POOL = settings.DATABASES["default"]["OPTIONS"]["pool"]


def connections(state="%"):
    """Those of the stack's processes: the pool of this one is left out."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' AND state LIKE %s",
            [state],
        )
        found = cursor.fetchone()[0]
    return found - connection.pool.get_stats()["pool_size"] if state == "%" else found


def test_200_sockets_keep_database_connections_bounded(stack, member):
    stack.model.responder = lambda body: Reply("An answer for one of many.")
    runs = [member.past_run() for _ in range(SOCKETS)]
    counts, done = [], threading.Event()

    def count():
        while not done.wait(0.1):
            counts.append(connections())
        connection.close()

    def at_rest():
        floor = POOL["min_size"] * len(stack.processes)
        return connections("idle in transaction%") == 0 and connections() <= floor

    with ThreadPoolExecutor(21) as threads, ExitStack() as opened:
        counting = threads.submit(count)
        opened.callback(done.set)
        sockets = list(threads.map(lambda r: opened.enter_context(member.socket(stack, r)), runs))
        for number, socket in enumerate(sockets):
            send(socket, "message", message=f"Question {number}")
        for socket in sockets:
            assert text_of(read_until(socket, "response_complete")) == "An answer for one of many."
        wait_until(at_rest)  # An open socket holds none.
    counting.result()
    print(f"At most {max(counts)} connections")
    # Only the web server and the turns' worker are busy.
    assert max(counts) <= 2 * POOL["max_size"] + 2 * POOL["min_size"]
    assert len(stack.model.requests) == SOCKETS
    wait_until(at_rest)
