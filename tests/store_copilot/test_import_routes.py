"""Uploads by API and by page, through the real workers."""

from uuid import UUID

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from memory.files.uploads import Upload
from store_copilot.importing import jobs
from store_copilot.models import ImportFile, ImportJob, SaleLine
from store_copilot.sales import lock_sales
from tenants.jobs import set_due
from tenants.keys import create_key
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member
from tests.store_copilot.shop import HEADER, bring, csv_bytes, rows
from tests.support.files import posted
from tests.support.waiting import wait_until

TEA = "2025-03-03 09:00,1,TEA,Tea,2,2.00"
SALES = csv_bytes(f"{HEADER},Customer Name", f"{TEA},Zanzibarly", "2025-03-03,2,JAM,Jam,x,4,Ann")
HOSTILE = "<img src=x onerror=alert(1)>"


def send(api, content=SALES, **fields):
    return api.post("/store/imports", files={"file": ("sales.csv", content)}, data=fields)


def settled(scope, job_id):
    return wait_until(lambda: not (job := jobs.find_job(scope, job_id)).is_busy and job)


def previewed(scope, content=SALES, name="sales.csv"):
    return settled(scope, jobs.upload_file(scope, upload=Upload(name, content), attended=True).pk)


def test_a_file_is_tried_imported_listed_and_undone(api, scope):
    tried = send(api, dry_run="true")
    assert (tried.status_code, tried.json()["net_total"], rows(scope, SaleLine)) == (
        200,
        "4.00",
        [],
    )
    reply = send(api)
    done = reply.json()
    assert (reply.status_code, done["status"], done["imported"]) == (201, "completed", 1)
    assert [row["line"] for row in done["skipped_rows"]] == [3]
    assert rows(scope, ImportFile) == []
    assert rows(scope, AuditEntry, action="sales.imported")[0].actor.startswith("key:")
    assert api.get(f"/store/imports/{done['id']}").json() == done
    listed = api.get("/store/imports").json()["results"]
    assert [each["status"] for each in listed] == ["completed", "checked"]
    undone, again = (api.post(f"/store/imports/{done['id']}/undo") for _ in range(2))
    assert (undone.json()["undone"]["sales_removed"], again.status_code) == (1, 409)


def test_a_doubt_names_its_option_and_the_file_is_not_kept(api, scope):
    content = csv_bytes("When,What,Foo", "01/02/2025,Tea,2")
    mapping = ["date=When", "name=What", "total=Foo"]
    error = send(api, content, map=mapping).json()["error"]
    assert (error["code"], error["option"]) == ("undecided", "date_order")
    assert rows(scope, ImportFile) == []
    assert send(api, content, map=mapping, date_order="dmy").json()["start"] == "2025-02-01"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"file": ""}, "file:"),
        ({"dryrun": "true"}, "Unknown field"),
        ({"decimal": "dot"}, "point, comma"),
        ({"map": "date"}, "FIELD=HEADING"),
    ],
)
def test_a_bad_request_names_its_cause(local_api, scope, fields, cause):
    refused = local_api.post("/api/v1/store/imports", {"file": posted("a.csv", SALES), **fields})
    assert (refused.status_code, cause in refused.json()["error"]["message"]) == (400, True)
    assert rows(scope, ImportJob) == []


def test_an_upload_may_be_larger_than_other_bodies(api):
    padded = csv_bytes(f"{HEADER},Comment", *[f"{TEA},{'x' * 2000}"] * 1000)
    assert send(api, padded).json()["imported"] == 1000


@pytest.mark.system
def test_a_killed_worker_leaves_nothing_and_the_import_happens_once(api, stack, scope):
    def is_waiting_for_the_lock():
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()[0]

    tenant = Scope(scope.tenant_id)
    with scoped(tenant):
        lock_sales(tenant)
        reply = send(api, wait=0)
        wait_until(is_waiting_for_the_lock)
        stack.kill("background")
    assert (reply.status_code, rows(scope, SaleLine)) == (202, [])
    stack.start()
    job = settled(scope, UUID(reply.json()["id"]))
    assert (job.status, len(rows(scope, SaleLine))) == ("completed", 1)


def test_a_waiting_file_is_not_exported_and_goes_when_discarded_or_expired(api, owner, scope):
    discarded, forgotten = previewed(scope), previewed(scope)
    export = api.get("/tenants/me/export").text
    assert str(discarded.pk) in export
    assert "importfile" not in export
    assert "Zanzibarly" not in export
    Member(owner).client.post(f"/imports/{discarded.pk}/discard")
    assert [file.job_id for file in rows(scope, ImportFile)] == [forgotten.pk]
    with scoped(scope):
        set_due(scope, kind=jobs.JOB_KIND, target=forgotten.pk, at=timezone.now())
    wait_until(lambda: not rows(scope, ImportJob))
    assert rows(scope, ImportFile) == rows(scope, SaleLine) == []


def test_a_preview_that_has_changed_is_not_confirmed(stack, owner, scope):
    client, job = Member(owner).client, previewed(scope)
    client.post(f"/imports/{job.pk}/answer", {"decimal": "point"})
    settled(scope, job.pk)
    page = client.post(f"/imports/{job.pk}/confirm", {"seen": jobs.preview_key(job)}, follow=True)
    assert "changed in another tab" in page.text
    assert jobs.find_job(scope, job.pk).status == "ready"


def test_a_file_s_own_text_stays_text(stack, owner, scope):
    lines = (f"{HEADER},{HOSTILE}", f"2025-03-03,1,A,{HOSTILE},1,2,", f"{HOSTILE},1,A,B,1,2,")
    job = previewed(scope, csv_bytes(*lines), name=HOSTILE)
    for path in ("/imports", f"/imports/{job.pk}"):
        text = Member(owner).client.get(path).text
        assert "&lt;img src=x" in text
        assert "<img src=x" not in text


def test_a_member_looks_and_cannot_change(scope, tenant, make_member):
    job, membership = bring(scope, HEADER, TEA), make_member(tenant)
    key = create_key(Scope(tenant.id), role="member", membership=membership)
    api, page = Client(headers={"Authorization": f"Bearer {key}"}), Member(membership).client
    assert api.get(f"/api/v1/store/imports/{job.pk}").json()["imported"] == 1
    shown = page.get(f"/imports/{job.pk}").text
    assert "£4.00" in shown
    assert "Undo" not in shown
    refused = [
        api.post("/api/v1/store/imports", {"file": posted("a.csv", SALES)}),
        api.post(f"/api/v1/store/imports/{job.pk}/undo", {}, content_type="application/json"),
        page.post("/imports/upload", {"file": posted("a.csv", SALES), "tenant": tenant.pk}),
        page.post(f"/imports/{job.pk}/undo"),
    ]
    assert [each.status_code for each in refused] == [403] * 4
