import pytest

from agents.models import RunEvent
from agents.runs.control import start_run
from agents.worker.runner import perform_run
from memory.models import Memory
from tenants.keys import create_key
from tenants.members import member_scope, remove_member
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.turns import begin, chat, held_in_tool, paused, writes
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def agreeable(stack):
    stack.model.responder = lambda body: Reply("Noted.")


def last_prompt(stack):
    return str(stack.model.requests[-1]["messages"])


def test_conversations_are_listed_in_pages_with_transcripts(api):
    ids = [chat(api, f"Topic {n}", user_id="ana")["conversation_id"] for n in range(3)]
    chat(api, user_id="ben")
    first = api.get("/chats", params={"user_id": "ana", "limit": 2}).json()
    second = api.get(first["next"]).json()
    assert [each["id"] for each in first["results"] + second["results"]] == ids[::-1]
    assert second["next"] is None
    messages = api.get(f"/chats/{ids[0]}").json()["messages"]
    assert [(each["role"], each["text"]) for each in messages] == [
        ("user", "Topic 0"),
        ("assistant", "Noted."),
    ]


@pytest.mark.parametrize("who", ["teammate", "outsider"])
def test_nobody_else_reaches_a_conversation(api, stack, tenant, make_tenant, make_member, who):
    run = paused(api, stack, user_id="ana")
    if who == "teammate":
        key = create_key(Scope(tenant.id), role="member", membership=make_member(tenant))
    else:
        key = create_key(Scope(make_tenant().id), role="admin")
    conversation = run["conversation_id"]
    with stack.client(key) as other:
        responses = [
            other.get(f"/runs/{run['id']}"),
            other.get(f"/runs/{run['id']}/events"),
            other.post(f"/runs/{run['id']}/cancel"),
            other.post(f"/resume/{run['pause']['token']}", json={"approved": True}),
            other.get(f"/chats/{conversation}"),
            other.delete(f"/chats/{conversation}"),
            other.post("/chat", json={"message": "Hi", "conversation_id": conversation}),
        ]
        assert other.get("/chats").json() == {"results": [], "next": None}
    assert {response.status_code for response in responses} == {404}
    assert api.get(f"/runs/{run['id']}").json()["status"] == "paused"
    assert writes(tenant) == 0


def test_a_members_key_names_nobody_else_and_lacks_admin_tools(stack, tenant, make_member):
    key = create_key(Scope(tenant.id), role="member", membership=make_member(tenant))
    with stack.client(key) as member:
        assert member.post("/chat", json={"message": "Hi", "user_id": "ana"}).status_code == 403
        chat(member)
    offered = [tool["function"]["name"] for tool in stack.model.requests[-1]["tools"]]
    assert "guarded_write" in offered
    assert "admin_write" not in offered


def test_what_a_person_said_is_recalled_for_them_alone(api, stack):
    chat(api, "Our milk supplier is Arla.", user_id="ana")
    chat(api, "Who is our milk supplier?", user_id="ben")
    assert "Arla" not in last_prompt(stack)
    chat(api, "Good morning!", user_id="ana")
    assert "Arla" not in last_prompt(stack)
    chat(api, "Who is our milk supplier?", user_id="ana")
    assert "Arla" in last_prompt(stack)


def test_a_deleted_conversation_leaves_recall_and_every_other_replay(api, stack, tenant):
    source = chat(api, "Our milk supplier is Arla.")["conversation_id"]
    later = chat(api, "Who is our milk supplier?")
    assert "Arla" in api.get(f"/runs/{later['id']}/events").text
    assert api.delete(f"/chats/{source}").status_code == 204
    assert "Arla" not in api.get(f"/runs/{later['id']}/events").text
    chat(api, "Who supplies the milk, again?", conversation_id=later["conversation_id"])
    assert "Arla" not in last_prompt(stack)
    with scoped(Scope(tenant.id)):
        assert not RunEvent.objects.filter(data__contains="Arla").exists()


def test_deleting_a_running_conversation_stops_its_worker(api, stack):
    run_id, gate = held_in_tool(api, stack, "slow_read")
    conversation = api.get(f"/runs/{run_id}").json()["conversation_id"]
    assert api.delete(f"/chats/{conversation}").status_code == 204
    gate.open()
    assert chat(api)["status"] == "completed"
    assert api.get(f"/runs/{run_id}").status_code == 404
    assert len(stack.model.requests) == 2


def test_a_conversation_deleted_as_its_turn_begins_leaves_no_episode(api, tenant):
    for place in range(20):
        run = api.get(f"/runs/{begin(api, f'My locker is number {place}')}").json()
        api.delete(f"/chats/{run['conversation_id']}")
    kept = chat(api, "The end")["conversation_id"]

    def threads():
        with scoped(Scope(tenant.id)):
            return set(Memory.objects.values_list("thread", flat=True))

    wait_until(lambda: threads() == {kept})


def test_a_removed_members_queued_run_calls_no_model(api, stack, tenant, make_member):
    member = make_member(tenant)
    scope = member_scope(member.user_id, tenant.id)
    run = start_run(scope, message="Hello", wake_worker=False)
    remove_member(membership=member)
    perform_run(tenant.id, run.pk)
    assert api.get(f"/runs/{run.pk}").json()["error"]["code"] == "access_lost"
    assert stack.model.requests == []
