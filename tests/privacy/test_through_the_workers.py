import threading

import pytest

from tests.agents.memory.talk import fact, found
from tests.agents.pages.members import Member, read_until, send
from tests.privacy.scanning import chain_is_whole, tables_holding
from tests.support.model_server import Reply
from tests.support.turns import calls_in_flight, chat, paused, writes
from tests.support.waiting import wait_until

SAID = "My cousin Zanzibarlina is vegan"


@pytest.fixture
def tenant(make_tenant, request):
    return make_tenant(domain=request.param)


def erase(api, tenant, user_id):
    query = {"confirmation": f"DELETE-{tenant.slug}", "user_id": user_id}
    return api.delete("/tenants/me/data", params=query).raise_for_status().json()


@pytest.mark.parametrize("tenant", ["store"], indirect=True)
def test_erasure_in_mid_answer_closes_the_socket_and_leaves_nothing(api, stack, tenant, owner):
    member, rest = Member(owner), threading.Event()
    user_id = f"member:{owner.user_id}"
    stack.model.extractor = lambda shown: Reply(found(fact(SAID, names=["Zanzibarlina"])))
    stack.model.script(Reply("Noted."), Reply("Zanzibarlina would like lentils. " * 4, hold=rest))
    with member.socket(stack, member.past_run()) as socket:
        send(socket, "message", message=SAID)
        read_until(socket, "memory_extracted")
        send(socket, "message", message=f"{SAID}. What shall I cook?")
        read_until(socket, "text_delta")
        assert tables_holding(tenant, "zanzibarl") >= {"agents_runevent", "memory_memory"}
        exported = api.get("/tenants/me/export", params={"user_id": user_id}).json()
        assert exported["tables"]["agents_run"][0]["conversation_id"]
        assert erase(api, tenant, user_id)["counts"]["agents_run"] == 3
        assert tables_holding(tenant, "zanzibarl") == set()
        assert read_until(socket, "closed")[-1]["error"]["code"] == "not_found"
    rest.set()
    wait_until(lambda: not calls_in_flight(tenant))
    stack.model.script(Reply("Hello."))
    assert chat(api, "Hello", user_id=user_id)["text"] == "Hello."
    assert tables_holding(tenant, "zanzibarl") == set()
    assert chain_is_whole(tenant)


@pytest.mark.parametrize("tenant", ["probe"], indirect=True)
def test_a_paused_write_cannot_be_approved_after_erasure(api, stack, tenant):
    token = paused(api, stack, user_id="ana")["pause"]["token"]
    assert erase(api, tenant, "ana")["counts"]["agents_runpause"] == 1
    assert api.post(f"/resume/{token}", json={"approved": True}).status_code == 404
    assert writes(tenant) == 0
