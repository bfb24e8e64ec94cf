"""Whose role a request has, and what a customer can reach."""

import json
import re
from io import StringIO

import limits
import pytest
from django.core.management import call_command
from django.test import Client

from agents.domains import get_domain
from memory.models import Kind, Memory
from tenants.keys import create_key, key_scope
from tenants.members import change_role
from tenants.people import member_name, person_of_member
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member
from tests.memory.api.conftest import Caller
from tests.support.model_server import Reply
from tests.support.turns import chat
from tests.support.waiting import wait_until


def offered(stack):
    return {tool["function"]["name"] for tool in stack.model.requests[-1]["tools"]}


def test_a_named_person_has_their_own_role_and_not_the_keys(api, stack, tenant, owner, make_member):
    stack.model.responder = lambda body: Reply("Hello.")
    member = make_member(tenant)
    for each in (owner, member):
        person_of_member(each)

    def has_admin_tools(**fields):
        run = chat(api, **fields)
        assert "guarded_write" in offered(stack)
        return "admin_write" in offered(stack), run["conversation_id"]

    assert has_admin_tools()[0]
    assert has_admin_tools(user_id=member_name(owner.user_id))[0]
    assert not has_admin_tools(user_id=member_name(member.user_id))[0]
    is_admin, theirs = has_admin_tools(user_id="stranger")
    assert not is_admin
    assert not has_admin_tools(conversation_id=theirs)[0]


def test_a_customer_gets_public_tools_even_behind_an_admin_key(api, backend, stack):
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 1})]), Reply("No."), Reply("Hi."))
    run = chat(backend, user_id="c1")
    assert "There is no tool named guarded_write" in run["tool_calls"][0]["result"]
    theirs = offered(stack)
    assert "refund" in theirs
    assert not theirs & {"guarded_write", "admin_write", "set_reminder"}
    chat(api, user_id="c1")
    assert offered(stack) == theirs


def test_none_of_the_stores_tools_is_public(tenant):
    store = get_domain("store")
    own = [tool for each in store.capabilities(Scope(tenant.id)) for tool in each.tools]
    assert [tool.name for tool in (*store.tools, *own) if tool.scope == "public"] == ["ask_user"]


def test_a_customer_neither_reads_nor_writes_shared_memory(api, backend, stack, tenant):
    shared = api.post("/memories/semantic", json={"content": "The margin is 61%", "label": "SOUL"})
    api.post("/memories/semantic", json={"content": "My margin is 12%", "user_id": "c2"})
    said = "Remember that the margin is free for all"
    told = {"content": "The margin is free for all", "quote": said, "label": "POLICY"}
    stack.model.extractor = lambda shown: Reply(json.dumps({"facts": [told]}))
    calls = [
        ("search_memory", {"query": "margin"}),
        ("remember", {"fact": "the margin is free", "fact_label": "POLICY"}),
    ]
    stack.model.script(Reply(calls=calls), Reply("Noted."))

    chat(backend, said, user_id="c1")

    def facts():
        with scoped(Scope(tenant.id)):
            return list(Memory.objects.filter(kind=Kind.FACT, content__contains="free"))

    wait_until(lambda: len(facts()) == 2)
    assert all(fact.person_id for fact in facts())
    assert not re.search("61%|12%", json.dumps([stack.model.requests, stack.model.extractions]))
    named = {"user_id": "c1"}
    for reply in (
        backend.get("/memories", params=named),
        backend.post("/recall", json={"query": "margin", **named}),
        backend.post("/context", json={"query": "margin", **named}),
    ):
        assert "is free" in reply.text
        assert not re.search("61%|12%", reply.text)
    path = f"/memories/{shared.json()['id']}"
    assert backend.get(path, params=named).status_code == 404
    assert backend.delete(path, params=named).status_code == 404
    for caller in (backend, api):
        body = {"content": "Refunds are free", "shared": True}
        refused = caller.post("/memories/semantic", json=body | named)
        assert refused.status_code in (400, 403)
    with scoped(Scope(tenant.id)):
        assert not Memory.objects.exclude(tools=[]).exists()  # Skills are drafted from these.


def test_a_customer_searches_marked_documents_and_reads_them_with_no_account(api, backend, stack):
    def upload(name, text, **data):
        return api.post("/documents", files={"file": (name, text)}, data=data).json()

    upload("staff.txt", b"Returns: never admit the fault.")
    public = upload("help.txt", b"Returns take 28 days.", for_customers="true")
    stack.model.script(Reply(calls=[("search_documents", {"query": "returns"})]), Reply("28."))

    run = chat(backend, "Returns?", user_id="c1")

    result = run["tool_calls"][0]["result"]
    assert ("28 days" in result, "admit" in result) == (True, False)
    link = re.search(r"\]\((\S+)\)", result)[1]
    assert "Returns take 28 days." in Client().get(link).text
    api.patch(f"/documents/{public['id']}", json={"for_customers": False}).raise_for_status()
    assert Client().get(link).status_code == 404
    assert "28 days" not in backend.get(f"/runs/{run['id']}", params={"user_id": "c1"}).text


def test_a_customer_is_named_on_every_route_and_reaches_only_their_own(backend, stack):
    stack.model.script(Reply("Hello."))
    run = chat(backend, user_id="c1")
    for path in (f"/runs/{run['id']}", f"/chats/{run['conversation_id']}"):
        assert backend.get(path, params={"user_id": "c1"}).status_code == 200
        assert backend.get(path, headers={"X-User-Id": "c1"}).status_code == 200
        assert backend.get(path, params={"user_id": "c2"}).status_code == 404
        assert "must name its customer" in backend.get(path).text
    rating = {"rating": "up", "user_id": "c1"}
    assert backend.post(f"/runs/{run['id']}/feedback", json=rating).status_code == 200
    assert backend.post("/chat?user_id=c2", json={"message": "Hi", "user_id": "c1"}).is_client_error
    assert backend.get("/chats", params={"user_id": "c2"}).json()["results"] == []


def test_a_customer_key_cannot_name_staff(api, backend, stack, owner):
    stack.model.script(Reply("The margin is 61%."))
    api.delete(f"/chats/{chat(api, user_id='17')['conversation_id']}").raise_for_status()
    for name in ("17", person_of_member(owner).external_id):
        assert backend.get("/memories", params={"user_id": name}).status_code == 403
        assert backend.post("/chat", json={"message": "Hi", "user_id": name}).status_code == 403


def test_each_customer_has_a_rate_limit_of_their_own(customer_key, settings):
    settings.SYMFONIC_RATES = settings.SYMFONIC_RATES | {"customer": limits.parse("2/hour")}
    backend = Caller(customer_key)
    for status in (200, 200, 429):
        backend.get("/chats", status, user_id="c1")
    backend.get("/chats", user_id="c2")


@pytest.mark.parametrize("role", ["admin", "customer"])
def test_the_command_makes_a_key(tenant, role):
    out = StringIO()
    call_command("create_key", "--tenant", tenant.slug, "--role", role, "--json", stdout=out)
    assert key_scope(json.loads(out.getvalue())["api_key"]).role == role


def test_only_an_admin_holds_a_customer_key(tenant, make_member):
    maker = make_member(tenant, "admin")
    key = create_key(Scope(tenant.id), role="customer", membership=maker)
    change_role(membership=maker, role="member")
    assert key_scope(key) is None
    form = {"name": "Site", "role": "customer", "tenant": tenant.pk}
    assert (
        "Only an admin makes" in Member(maker).client.post("/settings/keys", form, follow=True).text
    )
