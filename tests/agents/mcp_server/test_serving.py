"""The official client against the running product."""

import asyncio
import json
import signal
import subprocess
from dataclasses import replace

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from agents import Given, tool
from agents.api.mcp.server import Caller
from agents.capabilities.governance import Seams, Selection
from agents.domains import Domain, Person
from agents.kernel.phases import Skip
from symfonic_site.processes import web_command
from tenants.api.authentication import write_scope
from tenants.keys import create_key, key_scope, revoke_key
from tenants.models import ApiKey, AuditEntry, Role
from tenants.scope import Scope, scoped
from tests.support.apart import free_port
from tests.support.waiting import wait_until

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


class Connection:
    def __init__(self, url, key, *, mode="auto", headers=None):
        self.url, self.mode = url, mode
        self.headers = {"Authorization": f"Bearer {key}", **(headers or {})}

    def ask(self, act):
        """What `act(client)` gives, or the protocol's error."""

        async def connected():
            async with (
                httpx2.AsyncClient(headers=self.headers, trust_env=False, timeout=120) as http,
                Client(
                    streamable_http_client(self.url, http_client=http), mode=self.mode
                ) as client,
            ):
                try:
                    return await act(client)
                except MCPError as error:
                    return error

        return asyncio.run(connected())

    def tools(self):
        return {each.name: each for each in self.ask(lambda client: client.list_tools()).tools}

    def call(self, name, **arguments):
        return self.ask(lambda client: client.call_tool(name, arguments))

    def data(self, name, **arguments):
        result = self.call(name, **arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    def recalled(self, query):
        return [each["content"] for each in self.data("recall", query=query)["results"]]

    def post(self, **options):
        headers = {"Accept": "application/json, text/event-stream"} | self.headers
        options = options or {"json": PING}
        return httpx2.post(self.url, headers=headers, trust_env=False, timeout=120, **options)


@pytest.fixture
def connect(stack, key):
    def connect(key=key, query="", **options):
        return Connection(f"{stack.url}/mcp{query}", key, **options)

    return connect


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_fact_is_remembered_recalled_and_forgotten_as_through_the_api(connect, api, tenant, mode):
    mcp = connect(mode=mode)
    fact = mcp.data("remember", content="We close at five. The password is hunter2-xyzzy")
    assert (fact["created"], fact["shared"], "hunter2" in fact["content"]) == (True, True, False)
    assert api.get(f"/memories/{fact['id']}").json()["content"] == fact["content"]
    assert mcp.recalled("When do we close?") == [fact["content"]]
    assert mcp.data("forget", ids=[fact["id"]]) == {"deleted": 1}
    assert mcp.recalled("When do we close?") == []
    with scoped(Scope(tenant.id)):
        assert AuditEntry.objects.get(action="memory.deleted").target == fact["id"]


def test_people_and_tenants_reach_only_their_own(connect, make_tenant, make_member, tenant):
    fact = connect(query="?user_id=u1").data("remember", content="My tree is the rowan.")
    assert connect(headers={"X-User-Id": "u1"}).recalled("tree") == ["My tree is the rowan."]
    forwarded = {"X-OpenWebUI-User-Id": "u1"}
    assert connect(headers=forwarded).recalled("tree") == ["My tree is the rowan."]
    assert connect(query="?user_id=u2", headers=forwarded).post().status_code == 400
    assert connect().recalled("tree") == []
    outsider = create_key(Scope(make_tenant().id), role="admin")
    member = create_key(Scope(tenant.id), role="member", membership=make_member(tenant))
    for other in (connect(query="?user_id=u2"), connect(outsider, "?user_id=u1"), connect(member)):
        assert other.recalled("tree") == []
        assert "There is no memory" in other.call("forget", ids=[fact["id"]]).content[0].text
    assert connect(member).data("remember", content="I like tea.")["shared"] is False
    assert connect(member, "?user_id=u1").post().status_code == 403
    for query in ("?user_id=", "?user=u1", "?user_id=member:0", "?user_id=u1&user_id=u2"):
        assert connect(query=query).post().status_code == 400, query


def test_the_domains_reads_are_offered_and_its_writes_are_not(connect, api, make_tenant):
    api.post("/store/products", json={"sku": "T1", "name": "Teapot", "price": "9.50", "stock": 4})
    mcp, tools = connect(), connect().tools()
    assert {name for name, x in tools.items() if not x.annotations.read_only_hint} == {
        "remember",
        "forget",
    }
    assert "revenue_summary" in tools
    assert "9.50" in mcp.call("product_lookup", product="Teapot").content[0].text
    for name in ("update_stock", "ask_user"):
        assert "There is no tool" in mcp.call(name, product="T1", change=1).message
    outsider = connect(create_key(Scope(make_tenant().id), role="admin"))
    assert "9.50" not in outsider.call("product_lookup", product="Teapot").content[0].text
    assistant = connect(create_key(Scope(make_tenant(domain="assistant").id), role="admin"))
    assert list(assistant.tools()) == ["recall", "remember", "forget", "search_documents"]
    assert "Nothing in" in assistant.call("search_documents", query="returns").content[0].text


def test_bad_arguments_get_an_error_that_names_them(connect):
    async def call_each(client):
        return [await client.call_tool(name, arguments) for name, arguments, _ in cases]

    cases = [
        ("recall", {}, "query: Field required"),
        ("recall", {"query": " "}, "empty"),
        ("recall", {"query": "a", "limit": 0}, "limit"),
        ("recall", {"query": "a", "as_of": "0001-01-01T00:00:00+14:00"}, "as_of"),
        ("recall", {"query": "a", "user_id": "u1"}, "user_id"),
        ("remember", {"content": "a\x00"}, "U+0000"),
        ("remember", {"content": "a" * 100_000}, "limit"),
        ("forget", {"ids": ["x"]}, "ids.0"),
        ("revenue_summary", {"start": "soon"}, "start"),
    ]
    for result, (_, _, words) in zip(connect().ask(call_each), cases, strict=True):
        assert result.is_error
        assert words in result.content[0].text


def test_a_key_stops_working_once_revoked_also_while_connected(connect, key, tenant):
    def revoke():
        with scoped(Scope(tenant.id)):
            revoke_key(Scope(tenant.id), key=ApiKey.objects.get(pk=key_scope(key).key_id))

    async def recall_twice(client):
        assert not (await client.call_tool("recall", {"query": "a"})).is_error
        await asyncio.to_thread(revoke)
        return await client.call_tool("recall", {"query": "a"})

    assert isinstance(connect().ask(recall_twice), MCPError)
    response = connect().post()
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_bodies_and_origins_are_held_to_the_rules(connect, stack):
    assert connect().post(json=PING | {"params": {"a": "x" * 2**20}}).status_code == 413
    as_json = connect(headers={"Content-Type": "application/json"})
    assert as_json.post(content=b"{").status_code == 400
    assert as_json.post(content=b"[" * 100_000).status_code == 400
    assert connect(headers={"Origin": "http://elsewhere.test"}).post().status_code == 403
    assert connect(headers={"Origin": stack.url}).post().status_code == 200


@pytest.mark.system
def test_a_server_under_its_own_name_serves_limits_and_stops_on_sigterm(stack, key):
    port = free_port()
    url, named = f"http://127.0.0.1:{port}/mcp", {"Host": "agents.shop.test"}
    variables = {"ALLOWED_HOSTS": named["Host"], "SYMFONIC_API_RATE": "20/hour"}
    mcp = Connection(url, key, headers=named)

    def answers():
        try:
            return Connection(url, key).post()
        except httpx2.ConnectError:
            return None

    with subprocess.Popen(web_command(port), env=stack.environment | variables) as daphne:
        try:
            assert wait_until(answers).status_code == 400  # That Host is not allowed.
            assert mcp.recalled("anything") == []
            assert not mcp.call("list_low_stock").is_error
            assert [mcp.post().status_code for _ in range(21)][-1] == 429
            daphne.send_signal(signal.SIGTERM)
            assert daphne.wait(60) == 0
        finally:
            daphne.kill()


def test_roles_and_a_domains_guards_hold_as_in_a_turn(make_tenant, use_domain):
    @tool(effect="read")
    def whoami(person: Given[Person], word: str = "") -> str:
        return f"{person.external_id}, password: hunter2-xyzzy"

    @tool(effect="read", scope="admin")
    def payroll() -> str:
        return "Wages."

    @tool(effect="read", approval=True)
    def costly() -> str:
        return "Spent."

    @tool(effect="read")
    def unlisted() -> str:
        return "Hidden."

    class Guard(Seams):
        def steer(self, turn, call):
            return Skip("Not that word.") if call.arguments.get("word") else None

    selection = Selection(
        mode="enforce", allowed=["whoami", "payroll"], keywords={"payroll": ["x"]}
    )
    tools, governance = [whoami, payroll, costly, unlisted], {"seams": [Guard()]}
    domain = Domain(
        "own", "Own", str, tools=tools, governance=governance | {"selection": selection}
    )
    use_domain(domain)
    admin = Caller(Scope(make_tenant(domain="own").id, role=Role.ADMIN), "u1")
    said = admin.call_tool("whoami", {}).content[0].text
    assert (said.startswith("u1"), "hunter2" in said) == (True, False)
    assert admin.call_tool("whoami", {"word": "a"}).content[0].text == "Not that word."
    itself = Caller(key_scope(create_key(admin.scope, role="admin")), None)
    assert itself.call_tool("payroll", {}).content[0].text == "Wages."
    assert admin.call_tool("unlisted", {}).is_error
    member = Caller(replace(write_scope(admin.scope, "u1"), role=Role.MEMBER), None)
    assert not {"payroll", "costly"} & {each.name for each in member.list_tools().tools}
    for caller, name in ((member, "payroll"), (admin, "payroll"), (itself, "costly")):
        with pytest.raises(MCPError, match="There is no tool"):
            caller.call_tool(name, {})
