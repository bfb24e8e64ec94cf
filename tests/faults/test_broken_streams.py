"""A reader's stream, when what it reads from fails under it."""

import httpx2
import psycopg
import pytest
from django.db import connection

from agents.models import Run, RunEvent
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.turns import chat, frames, held_in_tool
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system

END_THE_BLOCKED = """
    SELECT count(pg_terminate_backend(pid)) FROM pg_locks
    WHERE relation = %s::regclass AND NOT granted AND mode = 'AccessShareLock'
"""


def test_a_reader_outlasts_its_database_connection(api, stack):
    run_id, gate = held_in_tool(api, stack, "slow_read")
    stack.model.responder = lambda body: Reply("Over.")
    table = Run._meta.db_table
    with api.stream("GET", f"/runs/{run_id}/events") as response:
        received = frames(response)
        next(name for _, name, _ in received if name == "message_end")
        with psycopg.connect(**connection.get_connection_params()) as outside:
            outside.execute(f"LOCK TABLE {table}")
            wait_until(lambda: outside.execute(END_THE_BLOCKED, [table]).fetchone()[0])
        gate.open()
        *_, (_, name, run) = received
    assert (name, run["status"], run["text"]) == ("response_complete", "completed", "Over.")


def test_each_stream_that_fails_after_its_start_is_cut_off(api, stack, tenant):
    """Twice, since the first failure must leave the server fit to notice the second."""
    stack.model.script(Reply("Over."))
    run_id = chat(api)["id"]
    with scoped(Scope(tenant.id)):
        RunEvent.objects.filter(run=run_id, type="message_end").update(data="{")
    for _ in range(2):
        with pytest.raises((httpx2.ReadError, httpx2.RemoteProtocolError)):
            api.get(f"/runs/{run_id}/events")
