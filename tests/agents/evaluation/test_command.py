import io
import json
from decimal import Decimal
from uuid import uuid4

import pytest
from django.core.management import call_command

from agents.domains import get_domain
from agents.evaluation.control import start_evaluation
from agents.evaluation.sandbox import sandbox_of
from agents.models import Conversation, ModelCall
from agents.prompts.blocks import save_block
from agents.suites import Suite
from memory.models import Memory
from memory.skills import Skill, approve_skill
from memory.store.facts import Fact
from memory.store.writes import write_memory
from store_copilot.models import Product
from tenants.budgets import set_budget
from tenants.errors import Conflict, Invalid, NotFound
from tenants.models import Job, Person, Tenant
from tenants.privacy.erasure import erase_data
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope
from tests.store_copilot.shop import rows
from tests.support.model_server import Reply
from tests.support.probe import Gate
from tests.support.turns import writes

WRITE = Reply(calls=[("guarded_write", {"amount": 24})])


def case(*turns, name="only", head=""):
    return f'[[case]]\nname = "{name}"\n{head}\n' + "".join(f"[[case.turn]]\n{x}\n" for x in turns)


def finds(content, quote, **fields):
    return Reply(json.dumps({"facts": [{"content": content, "quote": quote, **fields}]}))


@pytest.mark.parametrize(
    ("checks", "reply", "failure"),
    [
        ('has = ["oat milk", 1204.5]', Reply("Oat Milk took £1,204.50."), None),
        ("has = 1204.6", Reply("It took about £1,205."), None),
        ("has = 24", Reply("It took 245."), "should have “24”"),
        ('has = "ham"', Reply("Try Graham."), "should have “ham”"),
        ('has = [["tea", "coffee"]]', Reply("Coffee."), None),
        ('lacks = "tea"', Reply("Tea."), "should not have “tea”"),
        ('tool = "slow_read"', Reply("No."), "should call slow_read, and it called no tool"),
        ('tool = "guarded_write"\narguments = {amount = 24}\npause = "approval"', WRITE, None),
        ('tool = "guarded_write"\narguments = {amount = 2}\npause = "any"', WRITE, "should get"),
        ('tool = "guarded_write"', WRITE, "which nobody wanted"),
        ('pause = "approval"', Reply("Done."), "should pause for approval"),
        ("chart = true", Reply("Done."), "should show a chart"),
        ('learned = "tea"', Reply("Done."), "No fact with “tea”"),
        ('has = "tea"', Reply(status=401), "The turn failed"),
        ('has = {tool = "slow_write", field = "a"}', Reply("Done."), "no reading tool"),
    ],
)
def test_each_check_passes_or_says_why_not(server, evaluate, checks, reply, failure):
    server.script(reply)
    result = evaluate(case(f'say = "Go on"\n{checks}'))
    [only] = result["cases"]
    assert (result["passed"], result["failed"]) == ((0, 1) if failure else (1, 0))
    assert result["error"] == (failure and "1 of 1 cases failed.")
    assert [failure in each for each in only["failures"]] == [True] * bool(failure)


def test_facts_are_learned_and_closed_and_nothing_stays(server, evaluate, tenant, scope):
    write_memory(scope, Fact("The real shop's secret is saffron", shared=True))
    server.responder = lambda body: Reply("York." if "York" in str(body) else "No idea.")
    server.extractor = lambda shown: finds("I live in York", "I live in York now", supersedes="f1")
    moving = 'say = "I live in York now"\nlearned = "York"\nclosed = "Leeds"'
    asking = 'new_conversation = true\nsay = "Where do I live?"\nhas = "York"'
    text = case(moving, asking, head='facts = "I live in Leeds"')
    result = evaluate(text + case('say = "Where do I live?"\nlacks = "York"', name="other"))
    assert [each["failures"] for each in result["cases"]] == [[], []]
    assert "saffron" not in str(server.requests)
    sandbox = sandbox_of(scope)
    assert [rows(sandbox, x) for x in (Memory, Conversation, Person, ModelCall)] == [[]] * 4
    assert (len(rows(scope, Memory)), rows(scope, Conversation)) == (1, [])
    assert not Job.objects.filter(tenant=sandbox.tenant_id).exists()
    calls = rows(scope, ModelCall)
    assert {call.purpose for call in calls} == {"evaluation turn", "evaluation extraction"}
    assert Decimal(result["cost_usd"]) == sum(call.cost_usd for call in calls) > 0
    assert sandbox.tenant not in Tenant.without_sandboxes()
    with pytest.raises(NotFound):
        tenant_by_slug(sandbox.tenant.slug)


def test_an_approved_write_stays_in_the_sandbox_and_an_outside_one_is_not_made(
    server, evaluate, tenant
):
    gate = Gate(uuid4().hex)
    gate.open()
    letter = Reply(calls=[("send_letter", {"gate": gate.name})])
    server.script(WRITE, Reply("Written."), letter, Reply("Sent."), letter, Reply("Sent."))
    result = evaluate(
        case('say = "Write 24"\npause = "approval"', 'approve = true\nhas = "written"')
        + case('say = "Send it"\ntool = "send_letter"', name="asked")
        + case('say = "Hello"\nhas = "sent"', name="unasked")
    )
    failures = [each["failures"] for each in result["cases"]]
    assert failures == [[], [], ["It wrote with send_letter, without approval."]]
    assert (writes(tenant), gate.arrivals) == (0, 0)


def test_the_tenants_budget_stops_it(server, evaluate, scope):
    set_budget(scope, daily_usd=Decimal("0.05"))
    server.responder = lambda body: Reply("Hi.", input_tokens=20_000)
    result = evaluate("".join(case('say = "Hi"\nhas = "hi"', name=name) for name in "abc"))
    assert (result["status"], [x["passed"] for x in result["cases"]]) == (
        "failed",
        [True, None, None],
    )
    assert "daily budget" in result["error"]
    assert len(server.requests) == 1


def test_a_change_of_prompt_or_model_is_set_against_an_earlier_run(server, evaluate, scope):
    save_block(scope, name="tone", text="Be brief.")
    skill = write_memory(scope, Skill("Greeting people", steps=["Say ahoy"], shared=True)).memory
    approve_skill(scope, memory_id=skill.pk)
    server.responder = lambda body: Reply("Arr." if "pirate" in str(body) else "Hello.")
    text = case('say = "Greeting people"\nhas = "arr"')
    first = evaluate(text)
    options = ["--instruction", "Be a pirate.", "--model", "compatible:loopback-2"]
    second = evaluate(text, "--against", first["id"], *options)
    assert (first["failed"], second["error"], second["cases"][0]["change"]) == (1, None, "better")
    assert [body["model"] for body in server.requests] == ["loopback", "loopback-2"]
    assert all("Be brief." in str(body) and "Say ahoy" in str(body) for body in server.requests)


def test_one_runs_at_a_time_and_erasing_the_tenant_empties_its_sandbox(server, scope, tmp_path):
    (path := tmp_path / "mine.toml").write_text(case('say = "Hi"\nhas = "hi"'))
    start_evaluation(scope, suite=Suite(path))
    with pytest.raises(Conflict, match="under way"):
        start_evaluation(scope, suite=Suite(path))
    write_memory(sandbox := sandbox_of(scope), Fact("Left over", shared=True))
    erase_data(Scope(scope.tenant_id), user_id=None, confirmation=f"DELETE-{scope.tenant.slug}")
    assert rows(sandbox, Memory) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must hold 1 to 500"),
        ("[[case]", "cannot be read as TOML"),
        (case('say = "Hi"'), "it checks nothing"),
        (case('say = "Hi"\nhsa = "x"'), "Case 1 of mine.toml is faulty at turn 1 hsa"),
        (case('has = "x"'), "give one of say, approve and answer"),
        (case('say = "a\\u0000"\nhas = "x"'), "cannot be stored"),
        (case('say = "Hi"\nhas = "x"') * 2, "Two cases"),
    ],
)
def test_a_faulty_suite_is_refused_with_its_cause(evaluate, text, cause):
    assert cause in evaluate(text)["error"]


def test_a_suite_may_have_a_byte_order_mark_and_windows_line_ends(tmp_path):
    text, path = case('say = "Größe?"\nhas = "x"'), tmp_path / "mine.toml"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert Suite(path).cases()[0].turns[0].say == "Größe?"
    path.write_text(text, encoding="utf-16")
    with pytest.raises(Invalid, match="saved as UTF-8"):
        Suite(path).cases()


@pytest.mark.parametrize(("domain", "size", "held_out"), [("store", 40, 14), ("assistant", 20, 7)])
def test_each_domain_ships_a_suite(domain, size, held_out):
    cases = get_domain(domain).suites[0].cases()
    assert (len(cases), sum(each.held_out for each in cases)) == (size, held_out)


def test_the_stores_cases_look_up_the_demos_figures_and_undo_their_writes(make_tenant):
    shop, out = make_tenant(), io.StringIO()
    names = ["revenue yesterday", "approved change", "a follow-up on the period"]
    options = {"tenant": shop.slug, "case": names, "stdout": out}
    call_command("evaluate", **options)
    assert "3 passed and 0 failed with offline" in out.getvalue()
    assert rows(Scope(shop.pk), Product) == []
