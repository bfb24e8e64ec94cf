from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import OperationalError, connection, connections

from agents.models import Run
from agents.worker.journal import RunJournal
from tenants.models import Person
from tenants.scope import scoped
from tests.support.model_server import Reply
from tests.support.turns import held_in_tool, settled, writes

pytestmark = pytest.mark.system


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


def test_a_write_that_loses_its_connection_is_made_again_and_once(api, stack, tenant):
    run_id, gate = held_in_tool(api, stack, "slow_write")
    stack.model.script(Reply("Done."))
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND state = 'idle in transaction'"
        )
    gate.open()
    run = settled(api, run_id)
    assert [call["result"] for call in run["tool_calls"]] == ["It was written."]
    assert (run["status"], writes(tenant)) == ("completed", 1)


def test_a_tools_other_database_that_is_down_is_its_own_error(database, tmp_path, monkeypatch):
    gone = {"ENGINE": "django.db.backends.sqlite3", "NAME": tmp_path / "gone" / "erp.db"}
    configured = connections.configure_settings({"default": gone})["default"]
    monkeypatch.setitem(connections.settings, "erp", configured)
    journal = RunJournal(Run())

    def call_tool():
        with pytest.raises(OperationalError, match="unable to open") as failure:
            connections["erp"].ensure_connection()
        return journal.tool_failed(failure.value)

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(call_tool).exception() is None
    with pytest.raises(OperationalError):
        journal.tool_failed(OperationalError("The connection is closed."))
