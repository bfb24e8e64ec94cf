"""A tenant's own model: its page, its test, its key, and who gets it."""

import json

import pytest

from agents.gateway.completer import completer_for
from agents.gateway.connections import Connection, connect_model
from agents.models import ModelConnection
from agents.providers.config import parse_lineup
from agents.providers.endpoints import VENDORS, parse_tenant_providers
from symfonic_site.doctor.models import self_hosted_model
from symfonic_site.testing import Chat
from tenants.errors import Invalid
from tenants.members import member_scope
from tenants.models import AuditEntry, Tenant
from tenants.scope import Scope
from tests.agents.evaluation.conftest import server
from tests.agents.pages.members import Member
from tests.store_copilot.shop import rows
from tests.support.model_server import ModelServer, Reply

__all__ = ["server"]

KEY = "own-key-0123456789"
CALLS = Reply(calls=[("get_stock", {"product": "apples"})])
READS_ALL = Reply("OK", input_tokens=6020)


@pytest.fixture
def own(settings):
    with ModelServer() as own:
        own.address = f"{own.url}/v1"
        settings.SYMFONIC_TENANT_PROVIDERS = (*VENDORS, own.address)
        yield own


@pytest.fixture
def post(owner, own):
    client = Member(owner).client

    def send(**fields):
        typed = {"provider": "compatible", "address": own.address, "name": "mine", "key": KEY}
        return client.post("/model", typed | {"tenant": owner.tenant_id} | fields, follow=True).text

    return send


def model_in_use(tenant):
    return Tenant.objects.get(pk=tenant.pk).model


def test_a_connected_model_gets_all_of_its_tenants_calls_and_no_others(
    server, own, post, scope, make_tenant, make_member, settings, caplog, local_api
):
    spare = {"SYMFONIC_MODEL": "ollama:a", "SYMFONIC_EXTRACTION_MODEL": "compatible:loopback"}
    settings.SYMFONIC_LINEUP = parse_lineup(spare | {"OPENAI_BASE_URL": server.url})
    own.script(CALLS, READS_ALL, Reply("Mine."))
    server.script(Reply("The server's."))
    page = post()
    assert "The model is connected" in page
    other = make_member(make_tenant())
    assert Chat(scope).say("Hi")["text"] == "Mine."
    assert Chat(member_scope(other.user_id, other.tenant_id)).say("Hi")["text"] == "The server's."
    assert completer_for(Scope(scope.tenant_id)).provider.model == "mine"
    assert {each["authorization"] for each in own.headers} == {f"Bearer {KEY}"}
    [row] = rows(scope, ModelConnection)
    export = b"".join(local_api.get("/api/v1/tenants/me/export")).decode()
    audited = json.dumps([each.details for each in rows(scope, AuditEntry)])
    assert KEY not in page + export + audited + caplog.text + row.encrypted_key
    assert row.encrypted_key not in export

    assert "its key is deleted" in post(disconnect="1")
    assert (model_in_use(scope.tenant), rows(scope, ModelConnection)) == ("", [])


@pytest.mark.parametrize(
    ("replies", "said"),
    [
        ([Reply(status=401, error=f"Bad key {KEY}")], "rejected the API key"),
        ([Reply("I have no stock data."), READS_ALL], "cannot call tools"),
        ([Reply(status=400, error="mine does not support tools"), READS_ALL], "cannot call tools"),
        ([CALLS, Reply("OK", input_tokens=4096)], "context of 4,096 tokens is too short"),
        ([CALLS, Reply("OK", input_tokens=3000)], "context is too short"),
        (
            [CALLS, Reply(status=400, error_type="exceed_context_size_error")],
            "context is too short",
        ),
    ],
)
def test_the_test_and_the_doctor_say_what_a_server_cannot_do(
    server, own, post, tenant, replies, said
):
    own.script(*replies)
    page = post()
    assert (said in page, KEY in page, model_in_use(tenant)) == (True, False, "")
    server.script(*replies)
    assert said in "".join(each.message for each in self_hosted_model() if each.status == "failed")


def test_only_what_the_operator_allows_is_reached(server, own, post, tenant, scope, settings):
    assert "not allowed" in post(address=f"{server.url}/v1")
    assert "not allowed" in post(provider="elsewhere")
    assert "needs a key" in post(provider="anthropic", key="")
    assert (server.requests, own.requests, model_in_use(tenant)) == ([], [], "")
    with pytest.raises(Invalid, match="not allowed"):
        connect_model(scope, Connection("openai", "gpt", own.address, KEY))

    connect_model(scope, Connection("compatible", "mine", own.address, KEY))
    settings.SYMFONIC_TENANT_PROVIDERS = ()
    assert Chat(scope).say("Hi")["error"]["code"] == "provider_not_allowed"
    assert server.requests == own.requests == []


def test_a_saved_key_goes_only_to_the_server_that_it_was_given_for(server, own, post, settings):
    settings.SYMFONIC_TENANT_PROVIDERS += (other := f"{server.url}/v1",)
    own.script(CALLS, READS_ALL, CALLS, READS_ALL)
    post()
    post(name="another", key="")
    post(address=other, key="")
    assert {each["authorization"] for each in own.headers} == {f"Bearer {KEY}"}
    assert [each["authorization"] for each in server.headers] == ["Bearer unused"]


def test_a_member_cannot_change_it(tenant, make_member):
    client = Member(make_member(tenant)).client
    assert client.post("/model", {"tenant": tenant.pk, "disconnect": "1"}).status_code == 403


def test_the_operators_list_is_checked():
    assert (parse_tenant_providers(""), parse_tenant_providers("none")) == (VENDORS, ())
    for text in ("ollama", "http://name:password@127.0.0.1/v1"):
        with pytest.raises(ValueError, match="SYMFONIC_TENANT_PROVIDERS holds"):
            parse_tenant_providers(text)
