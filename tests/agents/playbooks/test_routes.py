"""Through the running server and its workers."""

from threading import Event

import pytest

from agents.playbooks import replay
from tenants.keys import create_key
from tests.agents.playbooks.stage import outcomes, plan
from tests.support.model_server import Reply
from tests.support.waiting import wait_until


def approved(api, *directives, **fields):
    name = api.post("/playbooks", json=plan(*directives, **fields)).json()["slug"]
    assert api.post(f"/playbooks/{name}/approve").json()["status"] == "approved"


def ended(api, performance):
    def over():
        shown = api.get(f"/performances/{performance['id']}").json()
        return shown["finished_at"] and shown

    return wait_until(over)


def test_a_playbook_is_drafted_approved_performed_and_replayed(api, stack):
    definition = plan("Look at {place}.", "Tell.", name="Roof check", required_context=["place"])
    created = api.post("/playbooks", json=definition)
    assert (created.status_code, created.json()["status"]) == (201, "draft")
    assert created.json().items() >= definition.items()
    assert api.post("/playbooks/Roof check/performances").status_code == 409
    api.post("/playbooks/roof-check/approve")

    asked = api.post("/playbooks/Roof check/performances", json={"user_id": "ana"}).json()
    gate = api.post(f"/resume/{asked['pause']['token']}", json={"answer": "the gutter"}).json()
    assert (asked["waits_for"], gate["pause"]["kind"]) == ("elicit-context", "approval")
    assert [x["status"] for x in api.get("/performances").json()["results"]] == ["paused"]
    stack.model.script(Reply("It leaks."), Reply("Mend it."))
    api.post(f"/resume/{gate['pause']['token']}", json={"approved": True})

    done = ended(api, asked)
    assert [(x["directive"], x["output"]) for x in done["beats"]] == [
        ("Look at the gutter.", "It leaks."),
        ("Tell.", "Mend it."),
    ]
    assert (done["status"], done["user_id"]) == ("completed", "ana")
    end = replay(**api.get(f"/performances/{done['id']}/recording").json())
    assert (end.score.id, end.performance.outcome) == (done["score_id"], "success")
    assert len(stack.model.requests) == 2


def test_an_illegal_beat_is_refused_by_name(local_api):
    definition = plan("Wonder.")
    definition["beats"][0] |= {"step": "Wonder at bytes", "level": 1, "instrument": "question"}

    response = local_api.post("/api/v1/playbooks", definition, "application/json")

    assert (response.status_code, response.json()["error"]["code"]) == (400, "illegal_beat")
    assert "“Wonder at bytes”" in response.json()["error"]["message"]


def test_a_member_sees_approved_playbooks_and_their_own_performances(
    api, stack, scope, tenant, make_member
):
    api.post("/playbooks", json=plan())
    others = api.post("/playbooks/weekly-reorder/performances").json()
    with stack.client(create_key(scope, role="member", membership=make_member(tenant))) as member:
        listed = member.get("/playbooks").json()["results"]
        assert [x["name"] for x in listed] == [
            "weekly reorder",
            "why did sales change?",
            "investigate",
        ]
        assert member.post("/playbooks", json=plan()).status_code == 403
        assert member.get("/performances").json()["results"] == []
        assert member.post(f"/performances/{others['id']}/cancel").status_code == 404
    assert api.post(f"/performances/{others['id']}/cancel").json()["status"] == "cancelled"


@pytest.mark.system
@pytest.mark.parametrize("lost", [["turns"], []], ids=["worker", "everything"])
def test_a_performance_survives_a_kill_in_mid_beat(api, stack, lost):
    approved(api)
    stack.model.script(
        Reply("One."), Reply("Half of it.", hold=Event()), Reply("Two."), Reply("Three.")
    )
    started = api.post("/playbooks/routine/performances", json={"go": True}).json()
    assert stack.model.holding.wait(60)

    stack.kill(*lost)
    stack.start()

    assert [beat["output"] for beat in ended(api, started)["beats"]] == ["One.", "Two.", "Three."]


def test_a_spent_budget_ends_a_performance_and_refuses_the_next(api, stack, tenant):
    approved(api)
    waiting = api.post("/playbooks/routine/performances").json()

    def spend_it_all(body):
        api.post(f"/admin/tenants/{tenant.slug}/budget", json={"daily_usd": "0"})
        return Reply("One.")

    stack.model.responder = spend_it_all
    api.post(f"/resume/{waiting['pause']['token']}", json={"approved": True})

    done = ended(api, waiting)
    assert (done["status"], outcomes(done)) == ("failed", ["applied", "failed", None])
    assert "budget" in done["reason"]
    assert api.post("/playbooks/routine/performances").status_code == 402
