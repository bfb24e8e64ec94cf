from types import SimpleNamespace

from kombu.asynchronous import Hub

from agents.conversations import find_run
from agents.runs.control import start_run
from agents.runs.transitions import BACKLOG
from symfonic_site.celery import Refill, app
from tenants.members import member_scope
from tests.support.model_server import Reply
from tests.support.waiting import wait_until


def test_another_tenants_turn_overtakes_a_flood_of_which_none_is_lost(
    stack, scope, make_tenant, make_member, monkeypatch
):
    member = make_member(make_tenant(domain="probe"))
    other = member_scope(member.user_id, member.tenant_id)
    stack.model.responder = lambda body: Reply("Done.")
    monkeypatch.setitem(stack.commands, "turns", [*stack.commands["turns"], "--concurrency=1"])
    stack.kill("turns")
    flood = [start_run(scope, message="Flood") for _ in range(BACKLOG + 3)]
    start_run(other, message="Overtake")
    try:
        stack.start()
        for run in flood:
            wait_until(lambda run=run: find_run(scope, run.pk).status == "completed")
    finally:
        stack.kill("turns")
    asked = [request["messages"][-1]["content"] for request in stack.model.requests]
    assert len(asked) == len(flood) + 1
    assert any(text.endswith("Overtake") for text in asked[:BACKLOG])


def test_a_worker_never_sleeps_long_before_it_looks_for_a_free_thread():
    assert Refill in app.steps["worker"]
    loop = Hub()
    worker = SimpleNamespace(timer=loop.timer)
    Refill(worker).start(worker)
    longest_sleep = loop.fire_timers()
    loop.close()
    assert longest_sleep < 0.1
