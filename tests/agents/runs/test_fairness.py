from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone
from kombu.asynchronous import Hub

from agents.models import Run
from agents.runs import transitions
from agents.runs.control import start_run
from agents.runs.conversations import find_run
from agents.runs.transitions import BACKLOG
from agents.worker.sweeper import sweep_runs
from symfonic_site.celery import Refill, app
from tenants.jobs import set_due
from tenants.members import member_scope
from tenants.models import DueWork
from tenants.scope import scoped
from tests.support.model_server import Reply
from tests.support.waiting import wait_until


@pytest.mark.system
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


def test_each_doubling_of_a_backlog_costs_a_step_so_a_busy_tenant_still_overtakes_a_flood(
    scope, monkeypatch
):
    sent = []
    monkeypatch.setattr(transitions, "DUE_KIND", "unswept")
    monkeypatch.setattr(transitions, "BACKLOG", 2)
    monkeypatch.setattr(transitions, "send_to_worker", lambda run, priority: sent.append(priority))
    for _ in range(9):
        start_run(scope, message="Flood")
    assert sent == [0, 1, 1, 2, 2, 2, 2, 3, 3]


def test_a_worker_never_sleeps_long_before_it_looks_for_a_free_thread():
    assert Refill in app.steps["worker"]
    loop = Hub()
    worker = SimpleNamespace(timer=loop.timer)
    Refill(worker).start(worker)
    longest_sleep = loop.fire_timers()
    loop.close()
    assert longest_sleep < 0.1


@pytest.mark.parametrize(("waited", "leases"), [(0, 1), (2, 2), (50, 3)])
def test_the_longer_a_run_has_waited_the_less_often_it_is_sent_again(
    scope, settings, monkeypatch, waited, leases
):
    monkeypatch.setattr(transitions, "DUE_KIND", kind := f"run {waited}")
    monkeypatch.setattr(transitions, "send_to_worker", lambda run, priority: None)
    settings.SYMFONIC_LEASE_SECONDS, now, lease = 3600, timezone.now(), timedelta(hours=1)
    run = start_run(scope, message="Hello")
    with scoped(scope):
        Run.objects.filter(pk=run.pk).update(created_at=now - waited * lease)
    set_due(scope, kind=kind, target=run.pk, at=now)
    sweep_runs()
    assert round((DueWork.objects.get(kind=kind).due_at - now) / lease) == leases
