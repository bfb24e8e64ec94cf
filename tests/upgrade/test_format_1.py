"""Data that version 0.1.0 (commit 5079460) stored must work after every later migration.

The files in `format_1/` were written by that version. Never edit them or make them again: if a test
here fails, the fault is in a migration or in the code that reads old rows.

    database.sql.gz  The schema, row-level security, migration history and rows
    backup.zip.gz    The same database, from `backup`
    export.json.gz   The tenant `helpdesk`, from `export_data`
    replies.json.gz  What the API answered to some GETs just before the dump, by tenant and path
    ids.json         The time of the dump, the audit heads, and the ids of notable rows

There are two tenants, the store `shop` and the assistant `helpdesk`. Each has an owner, an admin
key, a budget with model calls, a prompt block, memories of all five layers, a fact with two
superseded versions, an approved skill, a weekly reminder, a conversation with a tool call and
recalled memories, a Deep Sleep report that can be undone, and an audit chain. `shop` also has a
member with a key, an import and an undone one, a synced database connection, a finished and a
waiting playbook performance, an open approval and a queued run. `helpdesk` also has a document, a
long episode, an extracted fact with its links, an open question and a pending extraction.

To add the next format, write `format_2/` with the release that has it, and `test_format_2.py` with
its own `release` fixture. Format 1 was made like this:

1. Start from an empty home, with `Release.secret_key` as SECRET_KEY, the clock set by time-machine,
   a scripted model and tasks run in-process, as in `conftest.py`. Make up every key and password.
2. Fill it through the commands, the API and the write functions. Run Deep Sleep with the offline
   provider. Drop a task's message to leave its run queued or its extraction pending.
3. Save the replies, and run `verify_audit`, `export_data` and `backup`.
4. As the superuser, run `pg_dump --no-owner --no-acl --no-comments --rows-per-insert=1000`. Remove
   the lines `\\restrict` and `\\unrestrict`, which only psql reads, and `SET transaction_timeout`,
   which older servers refuse.

The tests set Python's clock to just after the dump. Postgres keeps the real time, which only the
admin's list of memories and the metrics read, so no test looks at those.
"""

import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import global_settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client

from memory.index import reindex
from memory.models import Embedding, Wording
from memory.recall.search import recall
from tenants.models import Tenant, TenantModel
from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped
from tests.support.jobs import perform_due, perform_job
from tests.support.model_server import Reply
from tests.upgrade.release import Api, Release, command, without_new_fields

RELEASE = Release("format_1")
SHOP, HELPDESK = RELEASE.ids["shop"], RELEASE.ids["helpdesk"]
PASSWORD = "correct horse battery"
WEEK_10 = b"""\
Date,Time,Order ID,SKU,Product,Quantity,Net Sales
2025-03-03,09:15,A1,OAT,Oat milk,2,3.60
2025-03-03,09:15,A1,TEA,Tea,1,2.50
2025-03-04,12:30,A2,TEA,Tea,4,10.00
2025-03-05,16:45,A3,JAM,Jam,3,9.75
2025-03-06,10:00,A4,TEA,Tea,-1,-2.50
"""


@pytest.fixture(scope="module")
def release():
    return RELEASE


@pytest.fixture
def shop(upgraded):
    return Api("sym_shop-test-key")


@pytest.fixture
def helpdesk(upgraded):
    return Api("sym_helpdesk-test-key")


def verify_audit(slug):
    """Gives the number of entries. The chain must still hold the head that the release printed."""
    chain = command("verify_audit", "--tenant", slug, "--head", RELEASE.ids[slug]["audit_head"])
    assert chain["ok"]
    return chain["entries"]


def assert_audit_grew(slug):
    assert verify_audit(slug) > int(RELEASE.ids[slug]["audit_head"].partition(":")[0])


def sales(shop, start="2025-03-01"):
    figures = shop.get("/store/insights", start=start, end="2025-03-09")
    return [figures[name] for name in ("revenue", "refunds", "units", "orders")]


def stock(shop):
    return shop.get("/store/products/OAT")["stock"]


def resume_path(api, run_id):
    return f"/resume/{api.get(f'/runs/{run_id}')['pause']['token']}"


def prompt(model):
    return json.dumps(model.requests[-1]["messages"], ensure_ascii=False)


def test_the_api_gives_what_the_release_gave(shop, helpdesk):
    saved = json.loads(RELEASE.read("replies.json.gz"))
    for slug, api in {"shop": shop, "helpdesk": helpdesk}.items():
        verify_audit(slug)
        for path, old in saved[slug].items():
            assert without_new_fields(api.get(path), old) == old, f"{slug}: {path}"


def test_a_job_indexes_old_memories_by_passage_and_they_are_found_meanwhile(helpdesk, monkeypatch):
    tenant = Scope(Tenant.objects.get(slug="helpdesk").pk)
    ana = Scope(tenant.tenant_id, get_or_create_person(tenant, "ana").pk)

    def outdated():
        with scoped(tenant):
            return Wording.objects.filter(end=None).count()

    def assert_quoted_by_its_end():
        [found] = recall(ana, "Where is my harmonica?", limit=1)
        assert found.span[0] > 0
        assert found.memory.content[slice(*found.span)].endswith("harmonica in the lighthouse.")

    before = outdated()
    assert_quoted_by_its_end()
    monkeypatch.setattr(reindex, "BATCH_SIZE", 3)
    assert perform_job("reindex", tenant.tenant_id)
    assert outdated() == before - 3 > 0
    assert_quoted_by_its_end()
    perform_due("reindex")
    assert outdated() == 0
    assert_quoted_by_its_end()
    with scoped(tenant):
        assert Embedding.objects.filter(memory=HELPDESK["long_episode"]).count() > 1
    assert helpdesk.recall("musical instrument", user_id="ana", layers=["semantic"], limit=1) == [
        "Ana is learning the cello"
    ]


def test_a_fact_keeps_its_versions_and_takes_another(shop):
    def supplier(**when):
        found = shop.recall("Who is our milk supplier?", **when)
        return [each.split()[-1] for each in found if each.startswith("Our milk supplier")]

    assert supplier(as_of="2024-04-15") == ["Arla"]
    assert supplier(as_of="2024-07-15") == ["Muller"]
    assert supplier() == ["Yeo"]

    shop.post(
        "/memories/semantic", status=201, content="Our milk supplier is Cotteswold", key="milk"
    )
    assert supplier() == ["Cotteswold"]
    assert supplier(as_of="2025-02-01") == ["Yeo"]
    assert_audit_grew("shop")


def test_recall_finds_each_layer(shop, helpdesk):
    for api, layer, query, content in [
        (shop, "semantic", "peanuts", "Ana is allergic to peanuts"),
        (shop, "episodic", "freezer", "The freezer broke down and we lost the ice cream"),
        (shop, "working", "crisps", "Counting the crisps shelf"),
        (shop, "procedural", "cash up", "How to cash up the till at closing"),
        (shop, "prospective", "window cleaner", "Pay the window cleaner"),
        (helpdesk, "semantic", "Where does Mia live?", "Ana's sister Mia lives in Leeds"),
        (helpdesk, "working", "newsletter", "Drafting the spring newsletter"),
        (helpdesk, "procedural", "meeting room", "How to book a meeting room"),
        (helpdesk, "prospective", "ferns", "Water the ferns"),
        # These share no word with their memory, so only its stored vector can find it.
        (helpdesk, "semantic", "musical instrument", "Ana is learning the cello"),
        (helpdesk, "episodic", "long-distance race", "I ran my first marathon in the rain"),
    ]:
        assert api.recall(query, user_id="ana", layers=[layer], limit=1) == [content]

    [episode] = helpdesk.recall("harmonica lighthouse", user_id="ana", limit=1)
    assert episode.startswith("On day 1 of the walk")
    assert episode.endswith("I left my harmonica in the lighthouse.")

    [passage] = helpdesk.post("/documents/search", query="train fares", limit=1)["results"]
    assert (passage["document_id"], passage["heading"]) == (HELPDESK["document"], "Expenses")
    assert "repaid within 14 days" in passage["text"]


def test_conversations_go_on_with_their_history(shop, helpdesk, model):
    for api, ids, history in [
        (shop, SHOP, ["Our milk supplier is Yeo", "revenue_summary", "7.78", "You took £23.35."]),
        (helpdesk, HELPDESK, ["search_documents", "Keep each receipt", "Within 14 days."]),
    ]:
        before = api.get(f"/chats/{ids['conversation']}")["messages"]
        model.script(Reply("You are welcome."))
        run = api.post("/chat", message="Thanks", conversation_id=ids["conversation"])

        assert run["status"] == "completed"
        for text in [*history, "Answer in British English."]:
            assert text in prompt(model)
        after = api.get(f"/chats/{ids['conversation']}")["messages"]
        assert after[:4] == before
        assert [each["text"] for each in after[4:]] == ["Thanks", "You are welcome."]

    today = shop.get("/admin/tenants/shop/usage")["budget"]["daily"]
    assert (today["limit_usd"], today["spent_usd"]) == ("5.00", "0.0028")


def test_a_forgotten_memory_leaves_an_old_conversations_history(shop, model):
    fact = shop.post("/recall", query="Who is our milk supplier?", limit=1)["results"][0]
    assert fact["content"] == "Our milk supplier is Yeo"
    assert shop.client.delete(f"/api/v1/memories/{fact['id']}").status_code < 300

    model.script(Reply("You are welcome."))
    shop.post("/chat", message="Thanks", conversation_id=SHOP["conversation"])
    assert fact["content"] not in prompt(model)


def test_the_open_approval_makes_its_change_once(shop, model):
    path = resume_path(shop, SHOP["paused_run"])
    assert stock(shop) == 6

    model.script(Reply("Done."))
    run = shop.post(path, approved=True)
    assert (run["id"], run["status"], run["text"]) == (SHOP["paused_run"], "completed", "Done.")
    assert stock(shop) == 30

    assert shop.post(path, status=409, approved=True)["error"]["code"] == "pause_used"
    assert stock(shop) == 30
    assert_audit_grew("shop")


def test_the_open_question_and_the_waiting_performance_go_on(shop, helpdesk, model):
    model.script(Reply("The train it is."))
    run = helpdesk.post(resume_path(helpdesk, HELPDESK["paused_run"]), answer="The sleeper")
    assert (run["status"], run["text"]) == ("completed", "The train it is.")
    assert "The sleeper" in prompt(model)

    path = f"/performances/{SHOP['waiting_performance']}"
    model.script(Reply(calls=[("product_lookup", {"product": "TEA"})]), Reply("It is uncounted."))
    shop.post(f"/resume/{shop.get(path)['pause']['token']}", approved=True)
    performance = shop.get(path)
    assert performance["outcome"] == "success"
    assert [beat["output"] for beat in performance["beats"]] == ["It is uncounted."]


def test_the_queued_run_and_the_pending_extraction_are_done(
    shop, helpdesk, model, run_scheduled_tasks
):
    assert shop.get(f"/runs/{SHOP['queued_run']}")["status"] == "queued"
    fact = {"content": "Ben's van is blue", "quote": "My van is blue"}
    model.script(Reply("On Tuesday."))
    model.extractor = lambda shown: Reply(json.dumps({"facts": [fact]}))

    run_scheduled_tasks()

    run = shop.get(f"/runs/{SHOP['queued_run']}")
    assert (run["status"], run["text"]) == ("completed", "On Tuesday.")
    assert [each["message"] for each in model.extractions] == ["My van is blue."]
    assert helpdesk.recall("van", user_id="ben", layers=["semantic"], limit=1) == [fact["content"]]
    assert_audit_grew("helpdesk")


def test_two_days_later_the_reminder_fires_and_the_approval_has_expired(
    shop, model, clock, run_scheduled_tasks
):
    path = resume_path(shop, SHOP["paused_run"])
    model.script(Reply("On Tuesday."))
    clock.shift(timedelta(days=2))

    run_scheduled_tasks()

    [delivery] = shop.get("/inbox", user_id="ana")["results"]
    assert "Pay the window cleaner" in delivery.values()
    assert shop.post(path, status=409, approved=True)["error"]["code"] == "pause_expired"
    assert stock(shop) == 6


def test_the_import_keeps_its_totals_and_can_be_undone(shop):
    assert sales(shop) == ["23.35", "2.50", 9, 3]
    shop.post(f"/store/imports/{SHOP['undone_import']}/undo", status=409)
    again = shop.upload("/store/imports", SimpleUploadedFile("again.csv", WEEK_10))
    assert (again["imported"], again["duplicates"]) == (0, 5)

    undone = shop.post(f"/store/imports/{SHOP['import']}/undo")["undone"]

    assert (undone["sales_removed"], undone["products_removed"]) == (5, 2)
    assert sales(shop, start="2025-02-01")[:3] == ["6.60", "0.00", 3]  # From the connection.
    assert {each["sku"] for each in shop.get("/store/products")["results"]} == {"OAT", "EGG"}
    assert_audit_grew("shop")


def test_a_later_export_corrects_the_sales_of_the_release(shop):
    later = WEEK_10.replace(b"A2,TEA,Tea,4,10.00", b"A2,TEA,Tea,3,7.50")
    job = shop.upload("/store/imports", SimpleUploadedFile("later.csv", later))
    assert job["changes"]["changed"] == {"orders": 1, "amount": "-2.50"}
    assert sales(shop) == ["20.85", "2.50", 8, 3]
    shop.post(f"/store/imports/{job['id']}/undo")
    assert sales(shop) == ["23.35", "2.50", 9, 3]


def test_what_the_connection_brought_can_be_undone(shop):
    jobs = shop.get("/store/imports", syncs=True)["results"]
    [synced] = [job for job in jobs if job["kind"] == "database"]
    shop.post(f"/store/imports/{synced['id']}/undo")
    assert sales(shop, start="2025-02-01")[0] == "23.35"


def test_the_connections_address_still_decrypts(shop, settings):
    # Reading a connection checks its address against this list, and connects to nothing.
    settings.SYMFONIC_STORE_HOSTS = [RELEASE.ids["store_host"]]
    shown = shop.get("/store/connection")
    assert (shown["error"], shown["confirmed"]) == (None, True)
    assert shown["mapping"]["sales"]["columns"]["date"] == "sold_on"
    assert shown["outcome"]["net_total"] == "6.60"


def test_deep_sleep_can_be_undone(shop, helpdesk):
    def graph(api):
        memories = api.memories(user_id="ana", include_hidden=True)
        edges = api.get("/edges", user_id="ana")["results"]
        return {each["content"] for each in memories}, len(edges)

    def tagged():
        memories = shop.memories(user_id="ana")
        return [each["content"] for each in memories if "negative_context" in each["metadata"]]

    assert tagged() == ["Ana is allergic to peanuts"]
    for slug, api, entity, links in [("shop", shop, "Yeo", 2), ("helpdesk", helpdesk, "Hull", 3)]:
        contents, edges = graph(api)
        assert entity in contents

        report = api.post(f"/memory/reports/{RELEASE.ids[slug]['report']}/undo")

        assert report["refused"] == []
        assert graph(api) == (contents - {entity}, edges - links)
        assert_audit_grew(slug)
    assert tagged() == []


def test_members_sign_in_and_their_keys_work(upgraded, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    browser = Client()
    signed_in = browser.post("/sign-in", {"username": "max", "password": PASSWORD})
    assert signed_in.status_code == 302
    assert "Oat milk" in browser.get("/products").text

    member = Api("sym_member-test-key")
    assert member.recall("Saturday shift", limit=1) == ["Max works the Saturday shift"]
    member.get("/admin/audit", status=403)
    member.get(f"/chats/{SHOP['conversation']}", status=404)


def test_tenants_and_people_stay_apart(shop, helpdesk):
    for api, other in [(shop, HELPDESK), (helpdesk, SHOP)]:
        api.get(f"/chats/{other['conversation']}", status=404)
        api.get(f"/memories/{other['reminder']}", status=404)
        api.post(f"/memory/reports/{other['report']}/undo", status=404)
    helpdesk.post(resume_path(shop, SHOP["paused_run"]), status=404, approved=True)
    assert "Ana is learning the cello" not in shop.recall("cello", user_id="ana")
    assert "Ana is learning the cello" not in helpdesk.recall("cello", user_id="ben")

    tables = [model for model in apps.get_models() if issubclass(model, TenantModel)]
    assert [each for each in tables if each.objects.exists()] == []
    with connection.cursor() as cursor:
        cursor.execute("SELECT relname FROM pg_class WHERE relrowsecurity AND relforcerowsecurity")
        assert {each._meta.db_table for each in tables} <= {name for (name,) in cursor}


def test_the_export_can_be_imported(helpdesk, tmp_path):
    made = command("create_tenant", "copy", "--domain", "assistant", "--timezone", "Europe/London")
    arguments = ["import_memories", RELEASE.unpack("export.json.gz", tmp_path), "--tenant", "copy"]

    assert command(*arguments)["skipped"] == {}
    assert command(*arguments)["added"] == {}

    def memories(api):
        found = api.memories(user_id="ana", include_superseded=True)
        return sorted((each["layer"], each["content"]) for each in found)

    copy = Api(made["api_key"])
    assert memories(copy) == memories(helpdesk)
    assert len({layer for layer, _ in memories(copy)}) == 5
    assert copy.recall("office", as_of="2024-07-15", limit=1) == ["The office is in Bath"]
    [passage] = copy.post("/documents/search", query="train fares", limit=1)["results"]
    assert "repaid within 14 days" in passage["text"]


def test_the_backup_restores_and_is_migrated(tmp_path):
    """In a home of its own, where the first command after `restore` applies the migrations."""
    own = ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "DJANGO_SETTINGS_MODULE")
    environment = {name: value for name, value in os.environ.items() if name not in own}
    environment["SYMFONIC_HOME"] = str(tmp_path / "home")

    def manage(*arguments):
        line = [sys.executable, Path(__file__).parents[2] / "manage.py", *arguments]
        done = subprocess.run(line, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    manage("restore", RELEASE.unpack("backup.zip.gz", tmp_path))

    assert (tmp_path / "home/secrets/secret_key").read_text().strip() == RELEASE.secret_key
    verified = manage("verify_audit", "--tenant", "shop", "--head", SHOP["audit_head"], "--json")
    assert json.loads(verified)["ok"]
