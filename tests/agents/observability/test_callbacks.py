import pytest
from django.core.exceptions import ImproperlyConfigured

from agents import ProviderError
from agents.observability import Origin
from agents.observability.config import configured_callbacks
from agents.providers.scripted import call
from agents.worker.consolidation import consolidate_now
from memory.store.facts import Fact
from memory.store.writes import write_memories
from tenants.members import member_scope
from tests.agents.memory.talk import Talk
from tests.support.turns import model_calls


class Heard(list):
    def __call__(self, news, origin):
        self.append((news, origin))

    def of(self, *types):
        return [news for news, _ in self if news.type in types]


@pytest.fixture
def heard(register):
    register(listener := Heard())
    return listener


def test_each_start_has_its_end_innermost_first(talk, heard):
    run = talk.say("Write 3.", call("guarded_write", amount=3), "Done.")
    talk.answer(run, approved=True)
    open_now, ended = [], []
    for signal in heard.of("started", "ended"):
        if signal.type == "started":
            open_now.append((signal.kind, signal.name))
        else:
            assert open_now.pop() == (signal.kind, signal.name)
            ended.append(signal)
    assert open_now == []
    assert {each.kind for each in ended} == {"agent", "phase", "model", "tool"}
    assert len({each.name for each in ended if each.kind == "phase"}) == 6
    assert heard[0][1] == Origin(run.tenant_id, run.pk, run.conversation_id)


def test_every_attempt_is_told_with_its_exact_request_and_its_bill(talk, model, heard, tenant):
    outage = ProviderError("It is down.", retryable=True, retry_after=0)
    run = talk.say("Our milk comes from Arla.", outage, "Hi.")
    starts, ends = heard.of("call_started"), heard.of("call_ended")
    assert [each.role for each in starts] == ["turn", "turn", "extraction"]
    assert [each.request for each in starts] == model.requests["turn"] + model.requests[
        "extraction"
    ]
    assert [(each.outcome, each.error) for each in ends[:2]] == [
        ("failed", outage),
        ("completed", None),
    ]
    assert ends[1].reply.text == "Hi."
    assert [(each.usage.input_tokens, each.cost_usd) for each in ends[:2]] == [
        (row.input_tokens, row.cost_usd) for row in model_calls(tenant)
    ]
    assert next(origin for news, origin in heard if news is starts[0]).run_id == run.pk


def test_an_error_ends_the_model_and_the_agent(talk, model, heard):
    model.scripts["turn"].append(refusal := ProviderError("No."))
    talk.begin("Hello")
    assert [each.kind for each in heard.of("ended") if each.error is refusal] == ["model", "agent"]


def test_recall_is_told(talk, scope, heard):
    write_memories(scope, [Fact("Our milk comes from Arla.")])
    talk.say("Where does our milk come from?")
    assert "semantic" in [each.layer for each in heard.of("activation")]


def test_the_decisions_of_a_shipped_domain_are_told(make_tenant, make_member, model, heard):
    owner = make_member(make_tenant(domain="store"), "owner")
    talk = Talk(member_scope(owner.user_id, owner.tenant_id), model)
    talk.say("Restock the mugs.", "I updated the stock.", "How many came in?")
    names = {each.name for each in heard.of("extension")}
    assert {"intent_classified", "tools_routed", "fabrication_detected"} <= names


def test_consolidation_is_told_with_the_phases_that_ran(scope, heard):
    report = consolidate_now(scope, quick=True)
    (start, origin), (end, _) = heard
    assert (start.type, origin.run_id) == ("consolidation_started", report.pk)
    assert (end.status, end.changes, end.error) == ("completed", report.changes, None)
    assert end.phases_run


def test_a_callback_that_raises_harms_neither_the_run_nor_the_next_one(talk, register, caplog):
    register(lambda news, origin: 1 / 0)
    register(heard := Heard())
    assert talk.text("Hello") == "Noted."
    assert heard.of("response_complete")
    assert "ZeroDivisionError" in caplog.text


def test_a_domain_hears_only_of_its_own_tenants(talk, register):
    register(own := Heard(), domain="probe")
    register(other := Heard(), domain="store")
    talk.say("Hello")
    assert own
    assert not other


def test_with_nothing_set_nothing_listens():
    assert list(configured_callbacks()) == []


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("SYMFONIC_CALLBACKS", ["nowhere.listen"], "names nowhere.listen: No module"),
        ("SYMFONIC_CALLBACKS", ["os.sep"], "os.sep, which is not a function"),
        ("SYMFONIC_TELEMETRY", "no/such/folder/episodes.jsonl", "a file that can be written"),
        ("SYMFONIC_TELEMETRY", ".", "a file that can be written"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, name, value, cause):
    setattr(settings, name, value)
    with pytest.raises(ImproperlyConfigured, match=f"{name} .*{cause}"):
        list(configured_callbacks())
