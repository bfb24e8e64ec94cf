import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.utils import timezone

from agents.models import RunPause
from tenants.keys import create_key
from tenants.members import add_member
from tenants.models import Job
from tenants.people import person_of_member
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.turns import (
    begin,
    calls_in_flight,
    chat,
    held_in_tool,
    model_calls,
    paused,
    settled,
    writes,
)
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def agreeable(stack):
    stack.model.responder = lambda body: Reply("Over.")


def answer(api, run, **body):
    return api.post(f"/resume/{run['pause']['token']}", json=body)


def assert_goes_on_unwritten(api, stack, tenant, run, told):
    assert chat(api, conversation_id=run["conversation_id"])["status"] == "completed"
    [result] = [each for each in stack.model.requests[-1]["messages"] if each["role"] == "tool"]
    assert told in result["content"]
    assert answer(api, run, approved=True).status_code == 409
    assert writes(tenant) == 0


def test_many_approvals_at_once_write_once(api, stack, tenant):
    run = paused(api, stack)
    assert (run["pause"]["kind"], run["pause"]["arguments"]) == ("approval", {"amount": 24})
    assert writes(tenant) == 0
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(lambda _: answer(api, run, approved=True), range(6)))
    assert sorted(response.status_code for response in responses) == [200, *[409] * 5]
    assert settled(api, run["id"])["tool_calls"][0]["result"] == "24 was written."
    assert writes(tenant) == 1


def test_only_an_explicit_yes_approves(api, stack, tenant):
    run = paused(api, stack)
    bodies = [{}, {"approved": "true"}, {"approved": 1}, {"approved": None}, {"answer": "yes"}]
    for body in [*bodies, {"approved": True, "arguments": {"amount": 1}}]:
        assert answer(api, run, **body).status_code == 400
    assert answer(api, run, approved=False).json()["status"] == "completed"
    assert_goes_on_unwritten(api, stack, tenant, run, "Declined")


def test_a_new_message_declines_the_pause(api, stack, tenant):
    assert_goes_on_unwritten(api, stack, tenant, paused(api, stack), "Declined")


def test_a_pause_can_be_cancelled(api, stack, tenant):
    run = paused(api, stack)
    assert api.post(f"/runs/{run['id']}/cancel").json()["status"] == "cancelled"
    assert_goes_on_unwritten(api, stack, tenant, run, "Cancelled")


def test_its_job_ends_an_expired_pause(api, stack, tenant):
    run = paused(api, stack)
    with scoped(Scope(tenant.id)):
        RunPause.objects.update(expires_at=timezone.now())
    Job.objects.filter(target=run["id"]).update(due_at=timezone.now())
    wait_until(lambda: api.get(f"/runs/{run['id']}").json()["status"] == "cancelled")
    assert_goes_on_unwritten(api, stack, tenant, run, "expired")


def test_an_expired_pause_is_refused_before_its_job_runs(api, stack, tenant):
    run = paused(api, stack)
    with scoped(Scope(tenant.id)):
        RunPause.objects.update(expires_at=timezone.now())
    assert answer(api, run, approved=True).json()["error"]["code"] == "pause_expired"
    assert_goes_on_unwritten(api, stack, tenant, run, "expired")


def test_a_role_lost_during_the_pause_does_not_come_back(stack, tenant, make_member):
    admin = make_member(tenant, "admin")
    stack.model.script(Reply(calls=[("admin_write", {})]))
    with stack.client(create_key(Scope(tenant.id), role="admin", membership=admin)) as api:
        run = chat(api, user_id=person_of_member(admin).external_id)
        add_member(tenant=tenant, user=admin.user, role="member")
        assert answer(api, run, approved=True).json()["tool_calls"][0]["is_error"]
    assert writes(tenant) == 0


def test_stopping_in_mid_answer_keeps_the_text_and_the_charge(api, stack, tenant):
    hold = threading.Event()
    stack.model.script(Reply("one two three four five six", hold=hold))
    run_id = begin(api)
    wait_until(lambda: api.get(f"/runs/{run_id}").json()["text"])
    stopped = api.post(f"/runs/{run_id}/cancel").json()
    hold.set()
    wait_until(lambda: not calls_in_flight(tenant))
    [call] = model_calls(tenant)
    assert call.cost_usd > 0
    run = api.get(f"/runs/{run_id}").json()
    assert (run["status"], run["text"]) == ("cancelled", stopped["text"])
    assert "six" not in run["text"]
    assert chat(api, conversation_id=run["conversation_id"])["text"] == "Over."


def test_a_database_tool_that_fails_writes_nothing(api, stack, tenant):
    run_id, gate = held_in_tool(api, stack, "slow_write", fail=True)
    gate.open()
    run = settled(api, run_id)
    assert (run["status"], run["tool_calls"][0]["is_error"]) == ("completed", True)
    assert writes(tenant) == 0


def test_stopping_hangs_up_on_a_silent_model(api, stack, tenant):
    stack.model.script(Reply("one two", hold=threading.Event()))
    run_id = begin(api)
    wait_until(stack.model.holding.is_set)
    api.post(f"/runs/{run_id}/cancel")
    wait_until(stack.model.hung_up.is_set)
    wait_until(lambda: not calls_in_flight(tenant))
    assert [call.outcome for call in model_calls(tenant)] == ["stopped"]
