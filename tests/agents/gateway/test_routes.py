from decimal import Decimal

import pytest
from django.test import Client

from agents.models import ModelCall
from tenants.budgets import budget_of
from tenants.keys import create_key
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member
from tests.memory.api.conftest import Caller


@pytest.fixture
def limit(local_api, tenant):
    def post(slug=tenant.slug, **body):
        return local_api.post(f"/api/v1/admin/tenants/{slug}/budget", body, "application/json")

    return post


def spend(scope, cost, **fields):
    fields = {"purpose": "turn", "model": "large", "outcome": "completed", **fields}
    with scoped(scope):
        ModelCall.objects.create(tenant_id=scope.tenant_id, cost_usd=cost, input_tokens=9, **fields)


def test_a_limit_is_set_kept_cleared_and_audited(limit, scope):
    assert limit(daily_usd=1.1, monthly_usd="20").json()["daily_usd"] == "1.10"
    after = limit(daily_usd=None).json()
    assert (after["daily_usd"], after["monthly_usd"]) == (None, "20.00")
    with scoped(scope):
        assert AuditEntry.objects.filter(action="budget.changed").count() == 2


@pytest.mark.parametrize("amount", [-1, "NaN", "Infinity", "", "ten", True, "1e30", "1e-9", [1]])
def test_a_bad_limit_is_refused(limit, scope, amount):
    assert limit(daily_usd=amount).status_code == 400
    assert budget_of(scope) is None


def test_the_slug_of_another_tenant_is_not_found(limit, make_tenant):
    assert limit(make_tenant().slug, daily_usd=1).status_code == 404


def test_usage_adds_up_and_warns(limit, local_api, owner, scope):
    run = Member(owner).past_run()
    spend(scope, Decimal("0.5"), run_id=run.pk)
    spend(scope, Decimal("0.3"), purpose="extraction", model="small")
    spend(scope, None, model="mystery")
    limit(daily_usd=1)
    usage = local_api.get(f"/api/v1/admin/tenants/{scope.tenant.slug}/usage").json()
    assert (usage["cost_usd"], usage["unpriced_calls"], usage["input_tokens"]) == ("0.80", 1, 27)
    assert usage["warning"] == "80% of the daily budget of $1.00 is spent."
    assert [row["cost_usd"] for row in usage["by_day"]] == [*["0.00"] * 29, "0.80"]
    assert [row["model"] for row in usage["by_model"]] == ["large", "small", "mystery"]
    assert [row["cost_usd"] for row in usage["by_purpose"]] == ["0.50", "0.30"]
    summary = local_api.get("/api/v1/metrics/summary").json()
    assert (summary["cost_usd"], summary["runs"], summary["conversations"]) == ("0.80", 1, 1)
    [conversation] = local_api.get("/api/v1/metrics/conversations").json()["results"]
    assert conversation["cost_usd"] == "0.50"


@pytest.mark.parametrize("path", ["/usage", "/admin/tenants/budget/"])
def test_the_page_and_its_notice_are_for_admins(owner, make_member, scope, path):
    admin, member = Member(owner).client, Member(make_member(scope.tenant)).client
    spend(scope, Decimal("0.9"))
    form = {"daily_usd": "1", "tenant": scope.tenant_id}
    assert member.post(path, form).status_code == 403
    assert admin.post(path, form | {"daily_usd": "-1"}).status_code == 400
    assert "Spend by purpose" in admin.post(path, form, follow=True).text
    assert "90% of the daily budget" in admin.get("/").text
    assert "daily budget" not in member.get("/").text


def test_a_member_sees_the_metrics_of_their_own_conversations_alone(owner, make_member, scope):
    member = make_member(scope.tenant)
    own, other = Member(member).past_run(), Member(owner).past_run()
    spend(scope, Decimal("0.2"), run_id=own.pk)
    spend(scope, Decimal("0.5"), run_id=other.pk)
    key = create_key(scope, role="member", membership=member)
    api = Client(headers={"Authorization": f"Bearer {key}"})
    [row] = api.get("/api/v1/metrics/conversations").json()["results"]
    assert (row["id"], row["cost_usd"]) == (str(own.conversation_id), "0.20")
    assert api.get("/api/v1/metrics/summary").status_code == 403


def test_the_summary_keeps_to_its_period(local_api, owner, scope):
    spend(scope, Decimal("0.5"), run_id=Member(owner).past_run().pk)
    past = local_api.get("/api/v1/metrics/summary?start=2020-01-01&end=2020-01-31").json()
    assert (past["cost_usd"], past["runs"]) == ("0.00", 0)
    backwards = local_api.get("/api/v1/metrics/summary?start=2020-02-01&end=2020-01-31")
    assert backwards.status_code == 400


def test_a_conversations_usage_is_for_its_person_and_an_admin(
    key, tenant, make_member, make_tenant, scope
):
    def caller(membership):
        return Caller(create_key(scope, role="member", membership=membership))

    member = Member(make_member(tenant))
    run, other = member.past_run(), member.past_run()
    spend(scope, Decimal("0.5"), run_id=run.pk)
    spend(scope, Decimal("0.25"), run_id=run.pk, purpose="compaction", model="small")
    spend(scope, None, run_id=run.pk, model="held", outcome="started", reserved_usd=3)
    spend(scope, Decimal(7), run_id=other.pk)
    path = f"/metrics/conversations/{run.conversation_id}"
    usage = caller(member.membership).get(path)
    assert (usage["cost_usd"], usage["input_tokens"], usage["runs"]) == ("0.75", 18, 1)
    assert [(row["run_id"], row["cost_usd"]) for row in usage["by_run"]] == [(str(run.pk), "0.75")]
    assert [row["model"] for row in usage["by_model"]] == ["large", "small"]
    assert [row["purpose"] for row in usage["by_purpose"]] == ["turn", "compaction"]
    assert Caller(key).get(path) == usage
    caller(make_member(tenant)).get(path, 404)
    Caller(create_key(Scope(make_tenant().id), role="admin")).get(path, 404)
