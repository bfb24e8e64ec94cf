import json
from datetime import timedelta
from io import StringIO
from uuid import uuid4

import pytest
import time_machine
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from memory.consolidation.reports import find_report, queue_report
from memory.consolidation.roster import QUICK
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.keys import create_key
from tenants.models import Tenant
from tenants.scope import Scope
from tests.memory.consolidation.states import read, set_fields
from tests.support.jobs import perform_job
from tests.support.waiting import wait_until


@pytest.fixture
def recalled(scope):
    memory = write_memory(scope, Fact("We sell tea.")).memory
    set_fields(scope, memory, accesses=2)
    return memory


def command(*arguments):
    out = StringIO()
    call_command("consolidate", *arguments, stdout=out)
    return out.getvalue()


def test_the_command_previews_runs_and_undoes(tenant, scope, recalled):
    def run(*arguments):
        return json.loads(command("--tenant", tenant.slug, "--json", *arguments))

    assert (run("--dry-run", "--quick")["changes"], read(scope, recalled).importance) == (1, 5)
    report = run("--quick")
    assert (report["status"], read(scope, recalled).importance) == ("completed", 5.5)
    assert {phase["name"] for phase in report["phases"]} == QUICK
    assert "strengthen" in report["phases_run"]
    assert (run("--undo", report["id"])["status"], read(scope, recalled).importance) == (
        "undone",
        5,
    )
    assert "strengthen" in command("--tenant", tenant.slug)
    with pytest.raises(CommandError, match="There is no such report"):
        run("--undo", str(uuid4()))
    with pytest.raises(CommandError, match="--undo takes --tenant"):
        run("--undo", report["id"], "--dry-run")


def test_the_command_prints_one_object_for_all_tenants(tenant, make_tenant, recalled, monkeypatch):
    slugs = sorted([tenant.slug, make_tenant().slug])
    # Other tests' tenants share the database.
    monkeypatch.setattr(Tenant, "without_sandboxes", Tenant.objects.filter(slug__in=slugs).all)
    printed = json.loads(command("--all", "--quick", "--json"))
    assert (printed["changes"], sorted(each["tenant"] for each in printed["tenants"])) == (1, slugs)


def test_the_command_is_not_held_up_by_a_run_that_no_worker_takes(tenant, scope):
    waiting = queue_report(scope, quick=True)
    report = json.loads(command("--tenant", tenant.slug, "--quick", "--json"))
    assert (find_report(scope, waiting.pk).status, report["status"]) == ("completed", "completed")


def test_a_worker_runs_what_the_route_asks_for(api, scope, recalled):
    reply = api.post("/memory/consolidate", json={"quick": True})
    report = reply.json()
    assert (reply.status_code, report["status"], report["changes"]) == (200, "completed", 1)
    assert api.get("/memory/reports").json() == {"results": [report], "next": None}
    path = f"/memory/reports/{report['id']}"
    assert api.get(path).json() == report
    [change] = api.get(f"{path}/changes", params={"phase": "strengthen"}).json()["results"]
    assert (change["before"]["importance"], change["after"]["importance"]) == (5, 5.5)
    undone = api.post(f"{path}/undo").json()
    assert (undone["status"], undone["refused"]) == ("undone", [])
    assert api.post(f"{path}/undo").status_code == 409


def test_a_run_whose_message_was_lost_is_swept_up(stack, scope):
    with time_machine.travel(timezone.now() - timedelta(minutes=1)):
        report = queue_report(scope)
    wait_until(lambda: find_report(scope, report.pk).status == "completed")


def test_a_second_run_gets_409(local_api, scope):
    waiting = queue_report(scope)
    reply = local_api.post("/api/v1/memory/consolidate", {}, content_type="application/json")
    perform_job("consolidation", waiting.pk)
    assert (reply.status_code, reply.json()["error"]["code"]) == (409, "consolidation_running")


def test_the_routes_are_for_the_tenants_own_admin_keys(tenant, make_tenant, make_member):
    report = json.loads(command("--tenant", tenant.slug, "--json"))["id"]
    member = make_member(tenant)
    theirs = create_key(Scope(tenant.id), role="member", membership=member)
    outsiders = create_key(Scope(make_tenant().id), role="admin")
    own = [("get", f"reports/{report}"), ("get", f"reports/{report}/changes")]
    own.append(("post", f"reports/{report}/undo"))
    every = [*own, ("get", "reports"), ("post", "consolidate")]
    for key, routes, status in ((theirs, every, 403), (outsiders, own, 404)):
        client = Client(headers={"Authorization": f"Bearer {key}"})
        for method, path in routes:
            assert client.generic(method, f"/api/v1/memory/{path}").status_code == status
