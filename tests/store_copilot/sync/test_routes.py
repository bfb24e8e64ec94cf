import logging

import grimp
import pytest
from django.test import Client

from store_copilot.demo.shop import try_demo
from store_copilot.models import Connection
from store_copilot.sync import connections
from store_copilot.sync.addresses import DSN_CIPHER
from tenants.errors import Conflict
from tenants.keys import create_key
from tenants.models import AuditEntry, Job
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import export_data
from tenants.scope import Scope
from tests.agents.pages.members import Member
from tests.store_copilot.shop import rows
from tests.store_copilot.sync.till import (
    SALES,
    WITH_STOCK,
    allowing,
    revenue,
    start,
    sync,
    work,
)
from tests.support.waiting import wait_until

API = "/api/v1/store/connection"
JSON = "application/json"


@pytest.fixture
def pages(owner):
    return Member(owner).client


def post(pages, scope, path="", **fields):
    fields = {"tenant": str(scope.tenant_id), **fields}
    return pages.post(f"/connection{path}", fields, follow=True)


def test_a_real_worker_previews_and_syncs_and_the_beat_keeps_it_up(stack, api, scope, till):
    def settled():
        wait_until(lambda: api.get("/store/connection").json()["state"] == "idle")
        return api.get("/store/connection").json()

    till.sell("1", qty=3)
    with allowing(stack, till):
        assert api.put("/store/connection", json={"dsn": till.dsn}).status_code == 200
        proposal = api.get("/store/connection/tables").json()["proposal"]
        assert api.put("/store/connection/mapping", json=proposal).status_code == 202
        assert (settled()["outcome"]["net_total"], revenue(scope)) == ("6.00", 0)
        assert api.post("/store/connection/sync").status_code == 202
        assert settled()["next_sync_at"]
        assert api.get("/store/insights").json()["revenue"] == "6.00"
        till.sell("2")
        Job.objects.filter(tenant=scope.tenant_id).update(due_at="2020-01-01T00:00Z")
        wait_until(lambda: api.get("/store/insights").json()["revenue"] == "8.00")
        assert api.delete("/store/connection").status_code == 204
        assert api.get("/store/connection").status_code == 404


def test_an_admin_goes_from_connecting_to_disconnecting_on_the_page(pages, scope, till):
    till.sell("1", "<b>", qty=3)
    assert "Where is your database?" in pages.get("/connection").text
    mapping = post(pages, scope, dsn=till.dsn).text
    assert '<option value="unit_price" selected>' in mapping
    columns = {f"sales-{name}": column for name, column in SALES.items()}
    assert "Reading…" in post(pages, scope, "/mapping", sales="public.sales", **columns).text
    assert pages.get("/connection/progress").status_code == 204
    work(scope)
    assert pages.get("/connection/progress")["HX-Refresh"] == "true"
    page = pages.get("/connection").text
    assert all(text in page for text in ("£6.00", "1 to add", "&lt;B&gt;", "Start syncing"))
    post(pages, scope, "/sync")
    assert "being read already" in post(pages, scope, "/sync").text
    work(scope)
    assert "Up to date" in pages.get("/connection").text
    till.run("ALTER TABLE sales RENAME TO moved")
    sync(scope)
    assert "failed, and changed nothing. The database has no" in pages.get("/connection").text
    assert "your sales are kept" in post(pages, scope, "/disconnect").text
    assert revenue(scope) == 6
    actions = [each.action for each in rows(scope, AuditEntry, action__startswith="connection.")]
    told = "made mapped sync_requested synced sync_requested failed removed"
    assert actions == [f"connection.{action}" for action in told.split()]


def test_the_mapping_form_guesses_for_a_picked_table_and_keeps_a_refused_choice(pages, scope, till):
    connections.connect_database(scope, dsn=till.dsn)
    chosen = {"sales": "public.sales", "sales-name": "status", "products": "public.products"}
    picked = pages.get("/connection/mapping", {**chosen, "picked": "products"}).text
    assert all(f'"{column}" selected' in picked for column in ("on_hand", "status"))
    refused = post(pages, scope, "/mapping", **chosen)
    assert refused.status_code == 400
    assert all(text in refused.text for text in ("each sale&#x27;s date", '"status" selected'))
    assert "must be a date" in post(pages, scope, "/mapping", since="soon", **chosen).text


def test_the_page_says_how_to_switch_connections_on(pages):
    page = pages.get("/connection").text
    assert "SYMFONIC_STORE_HOSTS=" in page
    assert 'name="dsn"' not in page


def test_the_page_warns_while_the_demos_sales_are_there(pages, scope, till):
    connections.connect_database(scope, dsn=till.dsn)
    assert "Remove the demo" not in pages.get("/connection").text
    try_demo(scope)
    assert "Remove the demo" in pages.get("/connection").text


def test_a_form_from_another_workspace_is_refused(pages, scope, till):
    assert "not open to you" in post(pages, scope, dsn=till.dsn, tenant="other").text
    assert rows(scope, Connection) == []


def test_the_address_is_in_no_page_reply_export_log_or_row(pages, local_api, scope, till, caplog):
    caplog.set_level(logging.INFO)
    till.sell("1")
    said = [post(pages, scope, dsn=till.dsn.replace("reader", "nobody")).text]
    said.append(local_api.put(API, {"dsn": till.dsn}, JSON).text)
    sealed = start(scope, till, WITH_STOCK).sealed_dsn
    said += [pages.get(path).text for path in ("/connection", "/connection/mapping")]
    till.run(f"REVOKE CONNECT ON DATABASE {till.name} FROM public")
    assert "not permitted to connect" in sync(scope).error
    said += [local_api.get(API).text, *export_data(scope, user_id=None), caplog.text]
    text = "".join(said)
    assert "public.sales" in text
    assert [part for part in ("s3cret", till.host, till.name, sealed) if part in text] == []
    assert "s3cret" not in str(vars(rows(scope, Connection)[0]))


def test_one_shops_address_cannot_be_unsealed_for_another(scope, till, make_tenant):
    sealed = connections.connect_database(scope, dsn=till.dsn).sealed_dsn
    assert DSN_CIPHER.decrypt(scope, sealed) == till.dsn
    with pytest.raises(Conflict, match="cannot be decrypted"):
        DSN_CIPHER.decrypt(Scope(make_tenant().id), sealed)


def test_erasing_the_shop_takes_the_connection_and_its_schedule(scope, till):
    till.sell("1")
    start(scope, till)
    erase_data(scope, user_id=None, confirmation=confirmation_for(scope))
    assert rows(scope, Connection) == []
    assert not Job.objects.filter(tenant=scope.tenant_id).exists()


def test_a_member_is_kept_out_and_another_shop_sees_nothing(scope, till, make_member, make_tenant):
    till.sell("1")
    before = start(scope, till)
    member = Member(make_member(scope.tenant))
    key = create_key(member.scope, role="member", membership=member.membership)
    api = Client(headers={"Authorization": f"Bearer {key}"})
    replies = [
        *(member.client.get(f"/connection{path}") for path in ("", "/mapping", "/progress")),
        *(
            post(member.client, scope, path, dsn=till.dsn)
            for path in ("", "/mapping", "/preview", "/sync", "/disconnect")
        ),
        *(api.get(API + path) for path in ("", "/tables")),
        *(api.put(API + path, {"dsn": till.dsn}, JSON) for path in ("", "/mapping")),
        api.post(f"{API}/sync"),
        api.delete(API),
    ]
    assert {reply.status_code for reply in replies} == {403}
    other = {"Authorization": f"Bearer {create_key(Scope(make_tenant().id), role='admin')}"}
    assert Client(headers=other).delete(API).status_code == 404
    assert (rows(scope, Connection)[0].state, rows(scope, Connection)[0].tried_at) == (
        before.state,
        before.tried_at,
    )


def test_the_api_names_what_is_wrong(local_api, till):
    def refusal(response):
        return response.status_code, response.json()["error"]["code"]

    elsewhere = {"dsn": "postgres://u:p@db.invalid/shop"}
    assert refusal(local_api.put(API, elsewhere, JSON)) == (400, "host_not_allowed")
    assert refusal(local_api.post(f"{API}/sync", {}, JSON)) == (404, "not_found")
    local_api.put(API, {"dsn": till.dsn}, JSON)
    assert refusal(local_api.post(f"{API}/sync", {}, JSON)) == (409, "not_mapped")
    sales = {"table": "public.sales", "columns": SALES}
    for body in [{"sales": {**sales, "where": "1"}}, {"sales": sales, "since": "2999-01-01"}]:
        assert refusal(local_api.put(f"{API}/mapping", body, JSON)) == (400, "invalid")


def test_no_tool_can_reach_the_connection():
    graph = grimp.build_graph("store_copilot", cache_dir=None)
    assert graph.chain_exists("store_copilot.api", "store_copilot.sync", as_packages=True)
    for start_at in ("store_copilot.tools", "store_copilot.domain"):
        assert not graph.chain_exists(start_at, "store_copilot.sync", as_packages=True)
