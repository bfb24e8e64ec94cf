from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Conversation
from agents.runs import retention, transitions
from memory.consolidation.runner import consolidate
from tenants.privacy.retention import retention_days, set_retention
from tenants.scope import Scope, scoped
from tests.agents.memory.talk import fact, found
from tests.agents.pages.members import Member, pausing
from tests.privacy.scanning import erase, tables_holding
from tests.privacy.test_erasure import summarising
from tests.support.jobs import perform_now

ARLA = found(fact("The milk supplier is Arlaby", label="SUPPLIER", names=["Arlaby"]))
ROUTE = "/api/v1/tenants/me/retention"


def age(scope, days):
    with scoped(scope):
        Conversation.objects.update(updated_at=timezone.now() - timedelta(days=days))


def test_old_conversations_go_and_their_facts_stay_until_their_person_is_erased(
    tenant, talk, monkeypatch
):
    monkeypatch.setattr(retention, "BATCH", 1)
    talk.say("Quokka! The milk supplier is Arlaby", "Quokka to you.", finds=ARLA)
    talk.say("More about the quokka")
    consolidate(Scope(tenant.id), phases=[summarising])
    age(talk.scope, 31)
    assert retention.expire_conversations(Scope(tenant.id)) == 0
    talk.say("A recent wombat")
    set_retention(talk.scope, days=30)
    assert "memory_change" in tables_holding(tenant, "quokka")
    perform_now("retention", talk.scope)
    assert tables_holding(tenant, "quokka") == set()
    assert "agents_conversation" in tables_holding(tenant, "wombat")
    consolidate(Scope(tenant.id))
    assert talk.contents() == ["The milk supplier is Arlaby"]
    assert talk.contents("episode") == ["A recent wombat", "Noted."]
    erase(talk.scope)
    assert tables_holding(tenant, "arlaby") == set()


def test_a_conversation_that_waits_for_approval_is_left(tenant, owner):
    member = Member(owner)
    member.past_run(events=pausing("approval", "May I?"), then=transitions.pause)
    age(member.scope, 5)
    set_retention(member.scope, days=1)
    assert retention.expire_conversations(Scope(tenant.id)) == 0


@pytest.mark.parametrize("days", [0, -1, 1.5, "soon", 10**12])
def test_a_period_is_a_whole_number_of_days(local_api, owner, days):
    assert local_api.put(ROUTE, {"conversation_days": days}, "application/json").status_code == 400
    form = {"tenant": owner.tenant_id, "days": days}
    assert Member(owner).client.post("/privacy/retention", form).status_code == 400


def test_an_admin_sets_the_period_and_a_member_reads_it(tenant, owner, make_member, local_api):
    member, owner = Member(make_member(tenant)), Member(owner)
    period = {"conversation_days": 90}
    assert local_api.put(ROUTE, period, "application/json").json() == period
    assert member.client.post("/privacy/retention", {"days": 1}).status_code == 403
    assert "deleted 90 days after" in member.client.get("/privacy").text
    owner.client.post("/privacy/retention", {"tenant": tenant.pk, "days": ""})
    assert retention_days(owner.scope) is None


def test_a_period_typed_for_another_workspace_is_not_saved(tenant, owner, make_tenant):
    owner = Member(owner)
    assert f'name="tenant" value="{tenant.pk}"' in owner.client.get("/privacy").text
    reply = owner.client.post("/privacy/retention", {"tenant": make_tenant().pk, "days": 1})
    assert (reply.status_code, "not open to you" in reply.text) == (409, True)
    assert retention_days(owner.scope) is None
