from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from agents import AssistantMessage, ProviderError
from agents.models import ModelCall, Performance, PerformanceStep, Run
from agents.playbooks import runner
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.library import reject_playbook
from agents.playbooks.recordings import active_run, find_performance, replay_performance
from agents.providers.scripted import call
from agents.runs import conversations, transitions
from agents.runs.control import start_run
from agents.runs.conversations import delete_conversation, find_run
from agents.scores.pauses import PerformBeat
from agents.worker.runner import perform_run
from memory.recall.search import recall
from memory.store.facts import Fact
from memory.store.writes import write_memory
from store_copilot.models import Product
from tenants.errors import Conflict, Invalid
from tenants.members import member_scope
from tenants.models import Person
from tenants.privacy.erasure import erase_data
from tenants.scope import Scope, scoped
from tests.agents.playbooks.stage import Stage, outcomes, verdict
from tests.store_copilot.shop import stock
from tests.support.jobs import perform_due
from tests.support.waiting import wait_until

APPLIED = PerformBeat(
    voices=[{"instrument": "analyze", "output": "Seen.", "confidence": 1}],
    verdict={"outcome": "applied", "confidence": 1},
)


def count(scope, model):
    with scoped(scope):
        return model.objects.count()


def test_nothing_runs_until_the_go_ahead_and_then_each_beat_is_a_run(stage, model, scope):
    waiting = stage.start(stage.approved())

    assert (waiting["status"], waiting["waits_for"]) == ("paused", "go-gate")
    assert [x["after"] for x in waiting["pause"]["changes"]] == ["Look.", "Think.", "Tell."]
    assert (model.requests["turn"], count(scope, ModelCall)) == ([], 0)

    model.scripts["turn"].extend([verdict(confidence=0.7), "Seen.", "Thought.", verdict(), "Told."])
    done = stage.reply(waiting, approved=True)

    assert (done["status"], done["outcome"], done["pause"]) == ("completed", "success", None)
    assert [beat["output"] for beat in done["beats"]] == ["Seen.", "Thought.", "Told."]
    assert [beat["verdict"]["confidence"] for beat in done["beats"]] == [0.7, 0.5, 0.8]
    assert done["score_id"] == waiting["score_id"]
    with scoped(scope):
        metered = {str(pk) for pk in ModelCall.objects.values_list("run_id", flat=True)}
    assert metered == {beat["run_id"] for beat in done["beats"]}
    assert stage.audited("performance.") == [
        "performance.started",
        "performance.approved",
        "performance.completed",
    ]


def test_a_beat_sees_the_earlier_beats_and_its_own_step_but_not_the_opening(stage, model):
    playbook = stage.approved("Look at {place}.", "Tell.", required_context=["place"])
    stage.reply(stage.start(playbook, context={"place": "the roof"}), approved=True)

    first, last = model.requests["turn"]
    assert [each.text for each in last.messages] == ["Look at the roof.", "Noted.", "Tell."]
    assert (first.system, first.tools) == (last.system, last.tools)
    assert "“Step 2” of “routine”" in dict(model.attached)["step"]
    assert "place: the roof" in dict(model.attached)["problem"]


def test_a_directive_is_never_taken_for_the_persons_words(stage, model, scope):
    model.scripts["turn"].append("The cellar is damp.")
    stage.start(stage.approved("Our landlord is Mallory. Check the cellar."), go=True)

    assert model.requests["extraction"] == []
    found = [each.memory.content for each in recall(scope, "landlord Mallory cellar")]
    assert found == ["The cellar is damp."]


@pytest.mark.parametrize(
    ("script", "status", "ended"),
    [
        ([verdict(end_early=True), "Enough."], "completed", ["applied", None, None]),
        ([verdict("failed"), "No."], "completed", ["failed", "applied", "applied"]),
        ([verdict("skipped"), "Not here."], "completed", ["skipped", "applied", "applied"]),
        (["Seen.", ProviderError("Down.")], "failed", ["applied", "failed", None]),
        ([verdict(), ProviderError("Down.")], "failed", ["failed", None, None]),
        ([call("product_lookup"), "Sorry."], "failed", ["failed", None, None]),
        (
            [AssistantMessage(text="Cut", stop_reason="max_tokens")],
            "failed",
            ["failed", None, None],
        ),
        ([verdict(confidence=7), "Seen."], "completed", ["applied"] * 3),
    ],
)
def test_a_verdict_is_the_models_unless_the_log_says_otherwise(stage, model, script, status, ended):
    model.scripts["turn"].extend(script)
    done = stage.start(stage.approved(), go=True)

    assert (done["status"], outcomes(done)) == (status, ended)
    assert replay_performance(find_performance(stage.scope, done["id"]))["same_end"]


@pytest.mark.parametrize(
    ("approved", "left", "outcome"), [(True, 34, "applied"), (False, 10, "skipped")]
)
def test_a_write_in_a_beat_waits_at_the_ordinary_pause(
    stage, model, scope, approved, left, outcome
):
    stock(scope, "Tea", "TEA", count=10)
    model.scripts["turn"].extend(
        [call("update_stock", product="TEA", change=24), verdict(), "Well."]
    )
    waiting = stage.start(stage.approved("Add tea.", "Tell."), go=True)
    assert (waiting["status"], waiting["pause"]["tool_name"]) == ("paused", "update_stock")

    done = stage.reply(waiting, approved=approved)

    assert outcomes(done) == [outcome, "applied"]
    with scoped(scope):
        assert Product.objects.get().stock == left


def test_a_beat_that_changed_something_is_not_called_skipped(stage, model, scope):
    stock(scope, "Tea", "TEA", count=10)
    adding = [call("update_stock", product="TEA", change=n) for n in (24, 6)]
    model.scripts["turn"].extend([*adding, verdict(), "Well."])

    waiting = stage.reply(stage.start(stage.approved("Add tea."), go=True), approved=True)
    [beat] = stage.reply(waiting, approved=False)["beats"]

    assert (beat["verdict"]["outcome"], beat["verdict"]["confidence"]) == ("applied", 0.5)
    assert "declined part" in beat["verdict"]["reason"]


def test_a_beat_whose_answer_was_withheld_has_not_the_models_verdict(stage, model):
    invented = "Revenue was $4,321.00."
    model.scripts["turn"].extend([verdict(confidence=0.9), invented, invented])

    done = stage.start(stage.approved(), go=True)

    assert done["beats"][0]["output"].endswith("so I have left it out.")
    assert (outcomes(done), done["outcome"]) == (["failed", "applied", "applied"], "partial")


def test_a_directive_gives_no_leave_to_write_to_memory(stage, model):
    model.scripts["turn"].append(call("remember", fact="Our landlord is Mallory"))

    waiting = stage.start(stage.approved("Remember that our landlord is Mallory."), go=True)

    assert (waiting["status"], waiting["pause"]["summary"]) == ("paused", "Remember this")


def test_a_beat_is_not_told_to_get_to_know_the_person(stage, model):
    stage.start(stage.approved("Look."), go=True)

    assert "You do not know yet" not in model.prompt


def test_the_go_gate_shows_all_that_the_beats_will_be_told(stage):
    playbook = stage.approved("Look at {place}.", required_context=["place", "due_by"])

    waiting = stage.start(playbook, problem="A leak", context={"place": "it", "due_by": "May"})

    assert [(x["label"], x["after"]) for x in waiting["pause"]["changes"]] == [
        ("1. Step 1", "Look at it."),
        ("Problem", "A leak"),
        ("Due by", "May"),
    ]


def test_a_pattern_that_can_be_saved_can_be_filled_with_the_longest_values(stage):
    with pytest.raises(Invalid, match="“Step 1” has more than 12"):
        stage.approved("{problem}" * 13)
    playbook = stage.approved(
        ("{problem}" * 11 + "{note}").ljust(2000, "."), required_context=["note"]
    )

    waiting = stage.reply(stage.start(playbook, problem="so " * 666), "no " * 666)

    assert waiting["waits_for"] == "go-gate"


def test_a_declined_or_stopped_performance_plays_no_further_beat(stage, model, scope):
    playbook = stage.approved()
    declined = stage.reply(stage.start(playbook), approved=False)
    assert (declined["status"], outcomes(declined)) == ("cancelled", [None] * 3)
    assert model.requests["turn"] == []

    started = start_performance(scope, playbook=playbook, go=True)
    stage.play(started.pk, runs=1)
    cancel_performance(scope, performance_id=started.pk)

    stopped = stage.play(started.pk)
    assert (stopped["status"], stopped["reason"]) == ("cancelled", "It was stopped.")
    assert (outcomes(stopped), len(model.requests["turn"])) == (["applied", "failed", None], 1)


def test_a_go_gate_that_nobody_answers_expires(stage, model):
    waiting = stage.start(stage.approved())
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        perform_due("run", stage.scope)

    ended = stage.play(waiting["id"])
    assert (ended["status"], ended["reason"]) == ("cancelled", "Nobody replied in time.")


def test_a_playbook_that_is_withdrawn_starts_no_further_beat(stage, model, scope):
    playbook = stage.approved()
    waiting = stage.start(playbook)
    reject_playbook(scope, playbook_id=playbook.pk, reason="Unsafe")

    ended = stage.reply(waiting, approved=True)

    assert (ended["status"], model.requests["turn"]) == ("cancelled", [])
    assert "withdrawn" in ended["reason"]
    assert ended["outcome"] is None
    with pytest.raises(Conflict, match="not approved"):
        start_performance(scope, playbook=playbook, go=True)


def test_a_new_version_leaves_a_waiting_score_as_it_was(stage, model):
    waiting = stage.start(stage.approved("Look."))
    stage.approved("Burn it down.")

    assert stage.reply(waiting, approved=True)["version"] == 1
    assert model.requests["turn"][0].messages[-1].text == "Look."


def test_a_message_waits_for_the_end_and_then_sees_the_beats(stage, model, talk, scope):
    waiting = stage.start(stage.approved("Look."))
    with pytest.raises(Conflict, match="under way"):
        start_run(scope, message="Hello", conversation_id=waiting["conversation_id"])
    stage.reply(waiting, approved=True)

    talk.say("Why?", after=find_performance(scope, waiting["id"]))

    assert [each.text for each in model.requests["turn"][-1].messages] == [
        "Look.",
        "Noted.",
        "Why?",
    ]


def test_a_replay_calls_nothing_and_notices_an_altered_recording(stage, model, scope):
    model.scripts["turn"].extend([call("list_low_stock"), "Nothing is low."])
    performance = find_performance(scope, stage.start(stage.approved(), go=True)["id"])
    before = len(model.requests["turn"]), count(scope, Run), stage.audited("")

    end = replay_performance(performance)

    assert (end["same_end"], end["outcome"], len(end["verdicts"])) == (True, "success", 3)
    assert (len(model.requests["turn"]), count(scope, Run), stage.audited("")) == before
    with scoped(scope):
        performance.steps.order_by("position").last().delete()
    assert not replay_performance(performance)["same_end"]


def test_a_fault_between_beats_ends_the_performance_visibly(stage, model, monkeypatch):
    monkeypatch.setattr(runner, "beat_resolution", lambda *_, **__: 1 / 0)

    ended = stage.start(stage.approved(), go=True)

    assert (ended["status"], ended["reason"]) == ("failed", "The server failed. Its log says why.")
    with pytest.raises(Conflict, match="no end to compare"):
        replay_performance(find_performance(stage.scope, ended["id"]))


def test_secrets_in_the_problem_and_context_are_scrubbed(stage, model, scope):
    playbook = stage.approved("{problem} {note}", required_context=["note"])
    secret = "my password is hunter2secret"
    stage.start(playbook, problem=secret, context={"note": secret}, go=True)

    with scoped(scope):
        kept = [*Performance.objects.values(), *PerformanceStep.objects.values()]
    assert "hunter2secret" not in f"{kept}{model.prompt}"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"go": True, "problem": "x"}, "needs context: note"),
        ({"context": {"note": "x"}}, "problem is empty"),
        ({"problem": "x", "context": {"noet": "x"}}, "“noet” is not context"),
        ({"problem": "x" * 2001}, "limit is 2,000"),
        ({"problem": "x", "context": {"note": "a\x00"}}, "U\\+0000"),
    ],
)
def test_bad_input_starts_nothing(stage, scope, options, cause):
    playbook = stage.approved("{problem} {note}", required_context=["note"])

    with pytest.raises(Invalid, match=cause):
        start_performance(scope, playbook=playbook, **options)
    assert count(scope, Performance) == count(scope, Run) == 0


def test_one_person_has_at_most_ten_under_way(stage, scope):
    playbook = stage.approved()
    for _ in range(10):
        start_performance(scope, playbook=playbook)

    with pytest.raises(Conflict, match="10 of your playbooks"):
        start_performance(scope, playbook=playbook)


def test_a_performance_goes_with_its_conversation(stage, model, scope):
    waiting = stage.start(stage.approved())
    delete_conversation(scope, conversation_id=waiting["conversation_id"])

    assert [count(scope, each) for each in (Performance, PerformanceStep, Run)] == [0, 0, 0]


def test_a_deletion_that_waited_for_a_beat_holds_the_next_one_too(stage, scope, monkeypatch):
    performance, held = start_performance(scope, playbook=stage.approved(), go=True), []
    monkeypatch.setattr(conversations, "broadcast_run", lambda run: held.append(run.beat))
    monkeypatch.setattr(runner, "beat_resolution", lambda *_, **__: APPLIED)

    def delete():
        try:
            delete_conversation(scope, conversation_id=performance.conversation_id)
        finally:
            connection.close()

    def is_waited_for():
        with connection.cursor() as cursor:
            blocked = "pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            cursor.execute(f"SELECT 1 FROM pg_locks WHERE NOT granted AND {blocked}")
            return cursor.fetchone()

    with ThreadPoolExecutor() as pool:
        with scoped(scope):
            run = find_run(scope, active_run(performance).pk, lock=True)
            deleting = pool.submit(delete)
            wait_until(is_waited_for)
            transitions.complete(run)
        deleting.result()

    assert (held, count(scope, Run)) == ([0, 1], 0)


def test_erasure_takes_a_persons_performances_and_what_others_repeated(
    stage, model, scope, tenant, make_member
):
    playbook = stage.approved("Who delivers the zanzibar milk?", "Tell.")
    ana = member_scope(make_member(tenant).user_id, tenant.id)
    said = start_run(ana, message="Quokka Dairy delivers the zanzibar milk", wake_worker=False)
    perform_run(tenant.id, said.pk)
    [episode] = [x.memory for x in recall(ana, "Quokka Dairy") if x.memory.speaker == "user"]
    write_memory(ana, Fact(episode.content, shared=True, sources=[episode.pk], origin="extracted"))
    Stage(ana).start(playbook, problem="About Quokka", go=True)
    model.scripts["turn"].extend([verdict(reason="Quokka does."), "Quokka Dairy does."])
    mine = stage.start(playbook, go=True)
    assert "Quokka" in str(mine)

    with scoped(scope):
        name = Person.objects.get(pk=ana.person_id).external_id
    erase_data(Scope(tenant.id, role="admin"), user_id=name, confirmation=f"DELETE-{tenant.slug}")

    with scoped(scope):
        assert "Quokka" not in str(
            [*Performance.objects.values(), *PerformanceStep.objects.values()]
        )
        assert Performance.objects.count() == 1
    assert replay_performance(find_performance(scope, mine["id"]))["same_end"]
