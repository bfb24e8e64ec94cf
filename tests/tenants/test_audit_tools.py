import csv
import json
from contextlib import contextmanager, suppress
from io import StringIO

import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection

from memory.consolidation.proposals import Create
from memory.consolidation.runner import consolidate
from memory.consolidation.undo import undo_report
from memory.store.facts import Fact
from tenants import audit as reading
from tenants.audit import audit, audit_each
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member


@pytest.fixture
def chain(tenant):
    """Six entries."""
    audit_each(Scope(tenant.id), "thing.done", range(101, 106))
    return tenant


@contextmanager
def tampering(tenant):
    with scoped(Scope(tenant.id)), connection.cursor() as cursor:
        cursor.execute("ALTER TABLE tenants_auditentry DISABLE TRIGGER append_only")
        yield AuditEntry.objects.order_by("sequence")
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        cursor.execute("ALTER TABLE tenants_auditentry ENABLE TRIGGER append_only")


def verify(tenant, *arguments):
    output, failed = StringIO(), True
    with suppress(CommandError):
        call_command("verify_audit", "--tenant", tenant.slug, "--json", *arguments, stdout=output)
        failed = False
    result = json.loads(output.getvalue())
    assert result["ok"] != failed
    return result


def rows_of(response):
    async def read():
        return b"".join([chunk async for chunk in response.streaming_content])

    assert response.is_async
    return list(csv.DictReader(StringIO(async_to_sync(read)().decode())))


def test_a_chain_that_grew_still_holds_its_earlier_head(chain):
    head = verify(chain)["head"]
    newest = audit(Scope(chain.id), "thing.done")
    assert verify(chain, "--head", head)["head"] == f"7:{newest.digest}"


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row.update(actor="key:other"),
        lambda row: row.update(details={"count": 1}),
        lambda row: row.update(sequence=60),
        lambda row: row.delete(),
    ],
)
def test_the_first_broken_entry_is_named(chain, change):
    with tampering(chain) as entries:
        change(entries.filter(sequence=3))
        entries.filter(sequence=5).update(action="other")
    assert verify(chain)["broken_at"] == 3


def test_an_earlier_head_shows_a_chain_that_was_shortened_or_rewritten(chain):
    head = verify(chain)["head"]
    with tampering(chain) as entries:
        entries.filter(sequence__gt=1).delete()
    assert "shortened" in verify(chain, "--head", head)["fault"]
    audit_each(Scope(chain.id), "thing.invented", range(9))
    assert verify(chain)["ok"]
    assert "rewritten" in verify(chain, "--head", head)["fault"]


def test_all_names_the_tenant_whose_chain_is_gone(chain):
    with tampering(chain) as entries:
        entries.delete()
    with pytest.raises(CommandError, match=f"{chain.slug}: Entry 1 is missing"):
        call_command("verify_audit", "--all", stdout=StringIO())


def test_the_route_filters_and_pages(chain, local_api):
    def targets(query):
        return [
            e["target"] for e in local_api.get(f"/api/v1/admin/audit?{query}").json()["results"]
        ]

    first = local_api.get("/api/v1/admin/audit?action=thing&limit=3").json()
    assert [entry["target"] for entry in first["results"]] == ["105", "104", "103"]
    assert targets(first["next"].partition("?")[2]) == ["102", "101"]
    assert targets(f"target=103&actor=system&start={chain.today()}&end={chain.today()}") == ["103"]
    assert targets("end=2020-01-01") == targets("actor=key:none") == targets("action=thin") == []


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_an_export_streams_whole_and_holds_no_formula(chain, local_api, monkeypatch, cell):
    monkeypatch.setattr(reading, "EXPORT_BATCH_SIZE", 2)
    with tampering(chain) as entries:
        entries.filter(sequence=2).update(target=cell)
    rows = rows_of(local_api.get("/api/v1/admin/audit/export"))
    assert [int(row["sequence"]) for row in rows] == list(range(1, 9))
    assert (rows[1]["target"], rows[-1]["action"]) == (f"'{cell}", "audit.exported")


def test_the_admin_has_the_same_filters_and_export(chain, owner):
    client, page = Member(owner).client, "/admin/tenants/auditentry/"
    text = client.get(page, {"action": "thing"}).text
    assert ("thing.done" in text, "tenant.created" in text) == (True, False)
    assert [row["target"] for row in rows_of(client.get(f"{page}export/?target=102"))] == ["102"]
    assert client.get(page, {"start": "soon"}).status_code == 400


def test_a_memory_that_consolidation_makes_and_undoes_is_audited(tenant):
    def making(context):
        yield [Create(Fact("Deliveries come on Tuesday"), reason="It was said.")]

    scope = Scope(tenant.id)
    report = consolidate(scope, phases=[making])
    undo_report(scope, report_id=report.pk)
    with scoped(scope):
        made, gone = AuditEntry.objects.filter(details__report=str(report.pk)).order_by("sequence")
    assert (made.action, gone.action) == ("memory.created", "memory.deleted")
    assert made.target == gone.target


def test_a_password_that_a_superuser_sets_is_audited(owner, scope, client):
    root = User.objects.create_superuser(f"root-{owner.user.username}")
    client.force_login(root)
    form = {"password1": "seven green lanterns", "password2": "seven green lanterns"}
    assert client.post(f"/admin/auth/user/{owner.user_id}/password/", form).status_code == 302
    with scoped(scope):
        entry = AuditEntry.objects.get(action="admin.account_changed")
    assert (entry.target, entry.details) == (str(owner.pk), {"superuser": root.pk})
