import pytest

from agents.evaluation.control import start_evaluation
from agents.gateway.connections import Connection, connect_model
from agents.models import CaseResult, Evaluation, Rating, SavedCase
from tenants.privacy.erasure import erase_data
from tenants.scope import Scope
from tests.admin.operator import HOSTILE
from tests.agents.pages.members import Member, reply
from tests.store_copilot.shop import rows
from tests.support.jobs import perform_due
from tests.support.model_server import Reply


@pytest.fixture
def rated(tenant, make_member, server):
    member = Member(make_member(tenant))
    run = member.past_run(f"When do we open? {HOSTILE}", reply("Never."))
    fields = {"rating": "down", "comment": f"We do {HOSTILE}"}
    assert member.client.post(f"/chats/runs/{run.pk}/rate", fields).status_code == 204
    return run


@pytest.fixture
def saved(rated, operator):
    fields = {"name": "opening", "say0": f"When do we open? {HOSTILE}", "has": "8\n\nweekdays"}
    assert "is in the suite" in operator.post("agents_rating_save_as_case", rated.pk, **fields)


def finish(scope):
    while any(each.status == "running" for each in rows(scope, Evaluation)):
        perform_due("evaluation", scope)
    return sorted(rows(scope, Evaluation), key=lambda each: each.created_at)


def test_a_poor_answer_becomes_a_case_and_two_evaluations_are_compared(
    rated, saved, operator, server, scope
):
    server.responder = lambda body: Reply("Weekdays at 8." if "hours" in str(body) else HOSTILE)
    pages = [operator.read("agents_rating_changelist", value="down")]
    pages.append(operator.read("agents_rating_change", rated.pk))
    assert all("We do &lt;img" in page for page in pages)
    for instruction in ("", "Give our hours."):
        operator.post("agents_evaluation_new", suite="saved", instruction=instruction)
        *_, last = evaluations = finish(scope)
    pages.append(operator.read("agents_evaluation_compare", last.pk, **{"with": evaluations[0].pk}))
    assert "does better in 1 case, and worse in 0. Their prompts and tools differ" in pages[-1]
    pages.append(operator.read("agents_evaluation_changelist"))
    assert "1 of 1" in pages[-1]
    pages.append(operator.read("agents_evaluation_change", evaluations[0].pk))
    assert "The answer should have “8.0”" not in pages[-1]
    assert "The answer should have “8”" in pages[-1]
    for result in rows(scope, CaseResult):
        pages.append(operator.read("agents_caseresult_change", result.pk))
        assert "Model call: evaluation turn" in pages[-1]
    assert not any(HOSTILE in page for page in pages)


def test_a_case_and_its_results_are_erased_with_its_person(rated, saved, operator, server, scope):
    server.responder = lambda body: Reply("Never.")
    operator.post("agents_evaluation_new", suite="saved")
    finish(scope)
    name, confirmation = rated.conversation.person_id, f"DELETE-{scope.tenant.slug}"
    name = Scope(scope.tenant_id, name).person.external_id
    erase_data(Scope(scope.tenant_id), user_id=name, confirmation=confirmation)
    assert [rows(scope, model) for model in (Rating, SavedCase, CaseResult)] == [[], [], []]


def test_a_stopped_evaluation_starts_no_further_case(saved, operator, server, scope):
    evaluation = start_evaluation(scope, suite="saved")
    operator.post("agents_evaluation_stop", evaluation.pk)
    perform_due("evaluation", scope)
    assert (finish(scope)[0].status, server.requests) == ("cancelled", [])
    start_evaluation(scope, suite="saved")


def test_a_tenant_cannot_try_a_model_of_its_choice_on_the_servers_key(
    saved, operator, server, scope, settings
):
    settings.SYMFONIC_TENANT_PROVIDERS = (address := f"{server.url}/v1",)
    server.responder = lambda body: Reply("Never.")
    operator.post("agents_evaluation_new", suite="saved", model="dearest")
    finish(scope)
    connect_model(scope, Connection("compatible", "own", address, "own-key"))
    operator.post("agents_evaluation_new", suite="saved", model="dearest")
    finish(scope)
    operator.post("agents_evaluation_new", suite="saved", model="dearest")
    connect_model(scope, None)
    assert "disconnected meanwhile" in finish(scope)[-1].error
    sent = [
        (x["model"], y["authorization"])
        for x, y in zip(server.requests, server.headers, strict=True)
    ]
    assert sent == [("loopback", "Bearer the-operators-key"), ("dearest", "Bearer own-key")]


def test_the_api_takes_a_rating_and_a_later_one_replaces_it(rated, local_api, scope):
    def rate(**body):
        return local_api.post(f"/api/v1/runs/{rated.pk}/feedback", body, "application/json")

    assert rate(rating="sideways").status_code == 400
    reply = rate(rating="up", comment="my password is hunter2!x").json()
    assert reply == {"run_id": str(rated.pk), "rating": "up", "comment": "my password is [secret]"}
    assert [each.value for each in rows(scope, Rating)] == ["up"]
