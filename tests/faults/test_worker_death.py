"""A real worker gets kill -9, or freezes, at each kind of step."""

import signal
import subprocess
import threading
from decimal import Decimal

import pytest
from django.utils import timezone

from agents.models import Run
from agents.runs.control import start_run
from symfonic_site.processes import worker_command
from tenants.budgets import set_budget
from tenants.models import Job
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.turns import begin, chat, frames, held_in_tool, model_calls, settled, writes
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system


@pytest.fixture(autouse=True)
def agreeable(stack):
    stack.model.responder = lambda body: Reply("Over.")


def restart_worker(stack):
    stack.kill("turns")
    stack.start()


def test_killed_inside_a_database_write_it_happens_once(api, stack, tenant):
    run_id, gate = held_in_tool(api, stack, "slow_write")
    restart_worker(stack)
    gate.open()
    run = settled(api, run_id)
    assert (run["status"], run["tool_calls"][0]["result"]) == ("completed", "It was written.")
    assert chat(api, "hello", conversation_id=run["conversation_id"])["status"] == "completed"
    assert (gate.arrivals, writes(tenant)) == (2, 1)


def test_killed_inside_an_outside_write_it_is_closed_and_never_repeated(api, stack):
    run_id, gate = held_in_tool(api, stack, "send_letter")
    restart_worker(stack)
    gate.open()
    run = settled(api, run_id)
    assert "outcome is unknown" in run["tool_calls"][0]["result"]
    assert chat(api, "hello", conversation_id=run["conversation_id"])["status"] == "completed"
    roles = [message["role"] for message in stack.model.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert gate.arrivals == 1


def test_killed_in_mid_answer_after_a_write_the_answer_starts_again(api, stack, tenant):
    run_id, gate = held_in_tool(api, stack, "slow_write")
    stack.model.script(Reply("This answer will be lost.", hold=threading.Event()))
    gate.open()
    wait_until(lambda: api.get(f"/runs/{run_id}").json()["text"])
    with api.stream("GET", f"/runs/{run_id}/events") as response:
        restart_worker(stack)
        received = list(frames(response))
    assert "message_discarded" in [name for _, name, _ in received]
    assert received[-1][2]["text"] == "Over."
    assert received[-1][2]["usage"]["cost_usd"] is not None
    assert (gate.arrivals, writes(tenant)) == (1, 1)


def test_a_dead_workers_reservation_is_settled_with_its_runs_recovery(api, stack, tenant):
    set_budget(Scope(tenant.id), daily_usd=Decimal(10))
    stack.model.script(Reply("This answer will be lost.", hold=threading.Event()))
    run_id = begin(api)
    wait_until(stack.model.holding.is_set)
    [reserved] = [call.reserved_usd for call in model_calls(tenant)]
    restart_worker(stack)
    assert settled(api, run_id)["status"] == "completed"
    lost, again = model_calls(tenant)
    assert (lost.outcome, lost.cost_usd, lost.reserved_usd) == ("lost", reserved, None)
    assert again.outcome == "completed"


def test_a_frozen_worker_that_wakes_cannot_write(api, stack, tenant):
    hold = threading.Event()
    text = "It goes well. So far it is quite unfinished"  # Only a whole sentence is streamed.
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 1})], text=text, hold=hold))
    run_id = begin(api)
    wait_until(lambda: api.get(f"/runs/{run_id}").json()["text"])
    frozen = stack.processes["turns"]
    with scoped(Scope(tenant.id)):
        # Holding the lock shows that the worker does not, and is between transactions.
        Run.objects.select_for_update().get(pk=run_id)
        frozen.send_signal(signal.SIGSTOP)
    second = subprocess.Popen(worker_command("turns"), env=stack.environment)
    try:
        settled(api, run_id)
        hold.set()
        frozen.send_signal(signal.SIGCONT)
        # The worker that wakes corrects the row of its call, which was written off.
        wait_until(lambda: model_calls(tenant)[0].outcome not in ("started", "lost"))
    finally:
        frozen.send_signal(signal.SIGCONT)
        second.kill()
        second.wait()
    after = api.get(f"/runs/{run_id}").json()
    assert (after["status"], after["text"], after["tool_calls"]) == ("completed", "Over.", [])


def test_a_tool_may_take_longer_than_the_lease(api, stack):
    run_id, gate = held_in_tool(api, stack, "slow_read")
    first_lease = Job.objects.get(kind="run", target=run_id).due_at
    wait_until(lambda: (timezone.now() - first_lease).total_seconds() > 3)
    gate.open()
    assert settled(api, run_id)["status"] == "completed"
    assert gate.arrivals == 1


def test_a_run_that_kills_its_workers_fails_after_three_recoveries(api, stack, tenant):
    run_id, gate = held_in_tool(api, stack, "slow_read")
    for arrivals in (2, 3, 4):
        restart_worker(stack)
        wait_until(lambda arrivals=arrivals: gate.arrivals == arrivals)
    restart_worker(stack)
    run = settled(api, run_id)
    assert (run["status"], run["error"]["code"]) == ("failed", "worker_lost")
    assert chat(api, conversation_id=run["conversation_id"])["status"] == "completed"


def test_a_run_that_no_worker_heard_of_is_found(api, scope):
    run = start_run(scope, message="Hello", wake_worker=False)
    assert settled(api, run.pk)["text"] == "Over."
