import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from agents.runs import transitions
from memory.store.facts import Fact
from tenants.keys import create_key
from tenants.models import ApiKey, AuditEntry, PrivacyRequest
from tenants.people import get_or_create_person
from tenants.privacy import export
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member, pausing
from tests.memory.test_facts import write
from tests.privacy.scanning import held_about, tables_holding

EXPORT, DATA = "/api/v1/tenants/me/export", "/api/v1/tenants/me/data"


@pytest.fixture(autouse=True)
def people(tenant):
    for name in ("ana", "ben"):
        person = get_or_create_person(Scope(tenant.id), name)
        write(Scope(tenant.id, person.pk), Fact(f'{name} says "quokka" \\ 日本語'))


def downloaded(response):
    assert response.status_code == 200
    return json.loads(response.getvalue())


def said(document):
    return sorted(row["content"][:3] for row in document["tables"]["memory_memory"])


def erase(client, tenant, **query):
    return client.delete(DATA, query_params={"confirmation": f"DELETE-{tenant.slug}", **query})


def test_an_export_holds_its_subject_and_nobody_else(tenant, owner, local_api, monkeypatch):
    monkeypatch.setattr(export, "BATCH", 1)
    ana = downloaded(local_api.get(EXPORT, {"user_id": "ana"}))
    assert ana["tables"]["memory_memory"][0]["content"] == 'ana says "quokka" \\ 日本語'
    assert (said(ana), ana["accounts"]) == (["ana"], [])
    assert str(get_or_create_person(Scope(tenant.id), "ben").pk) not in json.dumps(ana)
    assert [row["action"] for row in ana["tables"]["tenants_auditentry"]] == ["memory.created"]
    whole = downloaded(local_api.get(EXPORT))
    assert said(whole) == ["ana", "ben"]
    assert [each["username"] for each in whole["accounts"]] == [owner.user.username]
    assert whole["tables"]["tenants_auditentry"][-1]["action"] == "data.exported"


def test_an_export_holds_no_secret_or_vector(tenant, owner, key):
    member = Member(owner)
    run = member.past_run(events=pausing("approval", "May I?"), then=transitions.pause)
    with scoped(member.scope):
        secrets = [key, ApiKey.objects.get(tenant=tenant).digest, run.pauses.get().token]
    text = "".join(export.export_data(Scope(tenant.id), user_id=None))
    assert "May I?" in text
    assert [each for each in [*secrets, owner.user.password, '"vector"'] if each in text] == []


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"user_id": ""}, 400),
        ({"user_id": "  "}, 400),
        ({"user_id": "a\x00"}, 400),
        ({"user_id": ["ana", ""]}, 400),
        ({"userid": "ana"}, 400),
        ({"user_id": "nobody"}, 404),
    ],
)
def test_a_bad_user_id_never_widens_to_the_tenant_and_does_not_count(
    tenant, local_api, query, status
):
    assert local_api.get(EXPORT, query).status_code == status
    assert erase(local_api, tenant, **query).status_code == status
    assert len(held_about(Scope(tenant.id))["memory_memory"]) == 2
    with scoped(Scope(tenant.id)):
        assert not PrivacyRequest.objects.exists()


def test_erasure_needs_its_confirmation_and_no_body(tenant, local_api):
    assert local_api.delete(DATA).json()["error"]["code"] == "confirmation_required"
    assert erase(local_api, tenant, confirmation="DELETE-other").status_code == 400
    address = f"{DATA}?confirmation=DELETE-{tenant.slug}"
    assert local_api.delete(address, {"user_id": "ana"}, "application/json").status_code == 400
    assert erase(local_api, tenant).json()["counts"]["memory_memory"] == 2


def test_a_subject_is_erased_once_an_hour_also_when_made_anew(tenant, local_api):
    assert erase(local_api, tenant, user_id="ana").status_code == 200
    assert erase(local_api, tenant, user_id="ben").status_code == 200
    assert erase(local_api, tenant).status_code == 200
    get_or_create_person(Scope(tenant.id), "ana")
    for query in ({}, {"user_id": "ana"}, {"user_id": "ben"}):
        refused = erase(local_api, tenant, **query)
        assert refused.status_code == 429
        assert 0 < int(refused["Retry-After"]) <= 3600
    with scoped(Scope(tenant.id)):
        assert AuditEntry.objects.filter(action="data.erased").count() == 3
        PrivacyRequest.objects.update(at=timezone.now() - timedelta(hours=1))
    assert erase(local_api, tenant, user_id="ana").status_code == 200


def test_of_eight_exports_at_once_five_are_allowed(key, local_api):
    def status(_):
        client = Client(headers={"Authorization": f"Bearer {key}"})
        return client.get(EXPORT, {"user_id": "ana"}).status_code

    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(status, range(8))) == [200] * 5 + [429] * 3
    assert said(downloaded(local_api.get(EXPORT, {"user_id": "ben"}))) == ["ben"]


def test_a_members_key_reaches_only_its_member(tenant, make_member):
    member = Member(make_member(tenant))
    write(member.scope, Fact("own fact"))
    key = create_key(Scope(tenant.id), role="member", membership=member.membership)
    api = Client(headers={"Authorization": f"Bearer {key}"})
    assert said(downloaded(api.get(EXPORT))) == ["own"]
    for name in ("ana", "nobody"):
        assert api.get(EXPORT, {"user_id": name}).status_code == 403
        assert erase(api, tenant, user_id=name).status_code == 403
    assert erase(api, tenant).json()["counts"]["memory_memory"] == 1
    assert said(downloaded(api.get(EXPORT))) == []


def test_an_admin_gains_no_power_over_the_whole_tenant_by_making_a_key(tenant, owner, make_member):
    def api_of(member):
        key = create_key(Scope(tenant.id), role="admin", membership=member)
        return Client(headers={"Authorization": f"Bearer {key}"})

    admins, owners = api_of(make_member(tenant, "admin")), api_of(owner)
    for refused in (admins.get(EXPORT), erase(admins, tenant)):
        assert refused.status_code == 403
        assert "Only an owner" in refused.json()["error"]["message"]
    assert erase(admins, tenant, user_id="ana").status_code == 200
    assert said(downloaded(owners.get(EXPORT))) == ["ben"]
    assert erase(owners, tenant).status_code == 200
    assert not tables_holding(tenant, "quokka")


def test_the_page_serves_a_member_for_themselves_and_an_owner_for_all(tenant, owner, make_member):
    admin, owner = Member(make_member(tenant, "admin")), Member(owner)
    typed = {"confirmation": f"DELETE-{tenant.slug}"}
    write(admin.scope, Fact("own wombat"))
    assert "whole workspace" not in admin.client.get("/privacy").text
    assert admin.client.post("/privacy/workspace/export").status_code == 403
    assert admin.client.post("/privacy/workspace/erase", typed).status_code == 403
    assert said(downloaded(admin.client.post("/privacy/export"))) == ["own"]
    assert "Your data is erased" in admin.client.post("/privacy/erase", typed, follow=True).text
    assert admin.client.post("/privacy/erase", typed).status_code == 429
    assert said(downloaded(owner.client.post("/privacy/workspace/export"))) == ["ana", "ben"]
    assert "Nothing was erased" in owner.client.post("/privacy/workspace/erase").text
    assert tables_holding(tenant, "quokka")
    assert owner.client.post("/privacy/workspace/erase", typed, follow=True).status_code == 200
    assert not tables_holding(tenant, "quokka")


def test_the_commands_export_and_erase(tenant, tmp_path):
    def command(*arguments):
        call_command(*arguments, f"--tenant={tenant.slug}", "--json", stdout=(out := StringIO()))
        return json.loads(out.getvalue())

    path, confirmed = tmp_path / "ana.json", f"--confirmation=DELETE-{tenant.slug}"
    for refused in (
        ["export_data", "--user-id=", f"--output={path}"],
        ["erase_data", "--user-id=", confirmed],
        ["erase_data"],
    ):
        with pytest.raises(CommandError):
            command(*refused)
    command("export_data", "--user-id=ana", f"--output={path}")
    with pytest.raises(CommandError, match="exists"):
        command("export_data", f"--output={path}")
    assert said(json.loads(path.read_bytes())) == ["ana"]
    assert command("erase_data", "--user-id=ana", confirmed)["counts"]["memory_memory"] == 1
    assert said(command("export_data")) == ["ben"]
