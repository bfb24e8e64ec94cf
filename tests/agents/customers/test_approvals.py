"""A customer's write waits for staff."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from django.utils import timezone

from agents.capabilities.staff_approval import MAX_WAITING, NOTICE
from agents.models import Approval
from tenants.jobs import set_due
from tenants.keys import create_key
from tenants.models import AuditEntry
from tenants.people import person_of_member
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member
from tests.support.model_server import Reply
from tests.support.probe import Gate
from tests.support.turns import begin, chat, settled, writes
from tests.support.waiting import wait_until

C1 = {"user_id": "c1"}


def ask(backend, stack, call=("refund", {"order": 7}), **fields):
    stack.model.script(Reply(calls=[call]), Reply("All done!"))
    return chat(backend, "Refund order 7", **C1 | fields)


def decide(api, run, approved=True, **fields):
    path = f"/approvals/{run['approvals'][0]['id']}"
    return api.post(path, json={"approved": approved, **fields})


def last_said(backend, run):
    return backend.get(f"/chats/{run['conversation_id']}", params=C1).json()["messages"][-1]["text"]


def test_it_waits_through_more_chat_and_runs_once_under_the_members_name(
    backend, stack, tenant, make_member
):
    run = ask(backend, stack)
    assert (run["status"], run["pause"], writes(tenant)) == ("completed", None, 0)
    assert run["text"].endswith(NOTICE)
    going_on = {"conversation_id": run["conversation_id"], **C1}
    stack.model.script(Reply("At nine."))
    chat(backend, "When do you open?", **going_on)
    assert decide(backend, run, **C1).status_code == 403

    member = make_member(tenant)
    with stack.client(create_key(Scope(tenant.id), role="member", membership=member)) as staff:
        [waiting] = staff.get("/approvals").json()["results"]
        assert (waiting["user_id"], waiting["arguments"]) == ("c1", {"order": 7})
        assert [x["text"] for x in waiting["messages"]][-2:] == ["When do you open?", "At nine."]
        with ThreadPoolExecutor() as clicks:
            replies = list(clicks.map(lambda _: decide(staff, run, note="Sorry!"), range(3)))
        assert staff.get("/approvals").json()["results"] == []

    assert sorted(reply.status_code for reply in replies) == [200, 409, 409]
    assert writes(tenant) == 1
    outcome = last_said(backend, run)
    assert all(words in outcome for words in ("approved", "Order 7 is refunded.", "Sorry"))
    with scoped(Scope(tenant.id)):
        actor = AuditEntry.objects.get(action="approval.approved").actor
    assert actor == f"person:{person_of_member(member).pseudonym}"
    stack.model.script(Reply("Yes."))
    chat(backend, "Is it done?", **going_on)
    assert "Order 7 is refunded." in json.dumps(stack.model.requests[-1]["messages"])
    assert len(stack.model.requests) == 4  # The decision took no model call.


def test_an_admin_key_decides_as_its_maker_and_never_as_the_customer(backend, stack, tenant, owner):
    run = ask(backend, stack)
    with stack.client(create_key(Scope(tenant.id), role="admin", membership=owner)) as api:
        assert decide(api, run, **C1).status_code == 403
        declined = decide(api, run, False, note="It was used.").json()
    assert declined["decided_by"] == person_of_member(owner).external_id
    assert "declined" in declined["outcome"]["text"]
    assert "It was used" in last_said(backend, run)
    assert writes(tenant) == 0


def test_a_request_expires_and_the_customer_is_told(api, backend, stack, tenant):
    run = ask(backend, stack)
    with scoped(scope := Scope(tenant.id)):
        Approval.objects.update(expires_at=timezone.now())
    assert decide(api, run).json()["error"]["code"] == "pause_expired"
    with scoped(scope):
        set_due(scope, kind="approval", target=Approval.objects.get().pk)
    wait_until(lambda: "Nobody decided" in last_said(backend, run))
    assert writes(tenant) == 0


def test_a_decision_waits_for_the_turn_that_is_under_way(api, backend, stack, tenant):
    run, hold = ask(backend, stack), threading.Event()
    stack.model.script(Reply("One moment, please.", hold=hold))
    second = begin(backend, conversation_id=run["conversation_id"], **C1)
    assert stack.model.holding.wait(60)
    assert decide(api, run).json()["outcome"] is None
    hold.set()
    assert settled(api, second)["status"] == "completed"
    wait_until(lambda: "is refunded" in last_said(backend, run))
    assert writes(tenant) == 1


def test_asking_twice_queues_it_once_and_a_customer_cannot_flood_the_queue(api, backend, stack):
    ask(backend, stack)
    assert ask(backend, stack)["approvals"] == []
    stack.model.script(Reply(calls=[("refund", {"order": n}) for n in range(20, 32)]), Reply("Ok."))
    assert "Too many" in chat(backend, **C1)["tool_calls"][-1]["result"]
    assert len(api.get("/approvals").json()["results"]) == MAX_WAITING


def test_a_child_cannot_write_for_a_customer(backend, stack, tenant):
    stack.model.script(
        Reply(calls=[("run_agent", {"name": "clerk", "task": "Refund 7"})]),
        Reply(calls=[("refund", {"order": 7})]),
        Reply("I could not."),
        Reply("Sorry."),
    )
    assert chat(backend, **C1)["children"][0]["tool_calls"][0]["is_error"]
    assert writes(tenant) == 0


def test_a_chat_client_gets_no_link_and_hears_the_outcome_with_its_next_reply(api, backend, stack):
    def say(*messages):
        body = {"user": "c1", "messages": list(messages)}
        reply = backend.post(f"{stack.url}/v1/chat/completions", json=body).raise_for_status()
        return {"role": "assistant", "content": reply.json()["choices"][0]["message"]["content"]}

    stack.model.script(Reply(calls=[("refund", {"order": 7})]), Reply("Asked."), Reply("Yes."))
    told = say(asked := {"role": "user", "content": "Refund order 7"})
    assert told["content"] == f"Asked.\n\n{NOTICE}"
    [waiting] = api.get("/approvals").json()["results"]
    api.post(f"/approvals/{waiting['id']}", json={"approved": True})

    answer = say(asked, told, {"role": "user", "content": "And?"})["content"]

    assert ("Order 7 is refunded." in answer, answer.endswith("Yes.")) == (True, True)
    assert "Order 7 is refunded." in json.dumps(stack.model.requests[-1]["messages"])


def test_staff_decide_in_the_admin(backend, stack, tenant, owner):
    run, client = ask(backend, stack), Member(owner).client
    page = f"/admin/agents/approval/{run['approvals'][0]['id']}/"
    assert "Refund: order 7" in client.get("/admin/agents/approval/").text
    assert "Refund order 7" in client.get(page).text
    form = {"decision": "approve", "tenant": tenant.pk}
    assert f"by {owner.user.username}" in client.post(f"{page}decide/", form, follow=True).text
    wait_until(lambda: writes(tenant) == 1)


def test_erasing_the_customer_takes_their_requests(api, backend, stack, tenant):
    decide(api, ask(backend, stack))
    ask(backend, stack, ("refund", {"order": 8}))
    query = {"confirmation": f"DELETE-{tenant.slug}", **C1}
    assert api.delete("/tenants/me/data", params=query).json()["counts"]["agents_approval"] == 2


@pytest.mark.system
def test_a_worker_that_dies_in_an_approved_write_makes_it_once(api, backend, stack, tenant):
    gate = Gate(uuid4().hex)
    run = ask(backend, stack, ("slow_write", {"gate": gate.name}))
    with ThreadPoolExecutor() as staff:
        deciding = staff.submit(decide, api, run)
        wait_until(lambda: gate.arrivals)
        stack.kill("turns")
        stack.start()
        gate.open()
    assert "It was written." in deciding.result().json()["outcome"]["text"]
    assert (gate.arrivals, writes(tenant)) == (2, 1)
