"""From chat, a reminder and the terminal."""

import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from agents.inbox.deliveries import inbox_of
from agents.playbooks.library import reject_playbook
from agents.playbooks.recordings import performances_of
from agents.providers.scripted import call
from agents.runs.summary import summarise_run
from memory.reminders import Reminder, fire_event
from memory.store.writes import write_memory
from tenants.scope import scoped
from tests.agents.memory.talk import Talk
from tests.agents.pages.members import Member
from tests.agents.playbooks.stage import outcomes, verdict


def started(scope):
    with scoped(scope):
        return list(performances_of(scope).order_by("created_at"))


def test_in_chat_the_approval_shows_the_score_and_is_the_go_ahead(stage, talk, scope):
    asking = call("start_playbook", playbook="Why did sales change", about="May")
    run = talk.say("Run the sales playbook for May", asking)
    pause = summarise_run(run)["pause"]
    assert pause["changes"][0]["after"] == "Compare sales for May with the previous period."
    assert started(scope) == []

    [use] = summarise_run(talk.answer(run, approved=True))["tool_calls"]

    [performance] = started(scope)
    assert f"/playbooks/performances/{performance.pk}" in use["result"]
    assert outcomes(stage.play(performance.pk)) == ["applied"] * 3


def test_a_version_that_was_not_shown_is_not_started(stage, talk, scope):
    stage.approved("Look.")
    run = talk.say("Run it", call("start_playbook", playbook="routine", version=2))
    stage.approved("Burn it down.")

    [use] = summarise_run(talk.answer(run, approved=True))["tool_calls"]

    assert (use["is_error"], started(scope)) == (True, [])


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("Run the weekly reorder playbook", "Perform “weekly reorder”"),
        ("please start playbook weekly reorder", "Perform “weekly reorder”"),
        ("run the why did sales change playbook for last week", "Perform “why did sales change?”"),
        ("Run the playbook why did sales change", "needs context: period"),
        ("Run the stocktake playbook", "There are: “investigate”"),
    ],
)
def test_with_no_model_a_playbook_is_started_by_name(scope, message, wanted):
    run = summarise_run(Talk(scope).say(message))

    assert wanted in (run["pause"]["summary"] if run["pause"] else run["text"].replace("\\", ""))


def fire(scope, shared=False, **metadata):
    reminder = Reminder("Stock", on_event="monday", metadata=metadata, shared=shared)
    write_memory(scope, reminder)
    fire_event(scope, name="monday")
    with scoped(scope):
        return inbox_of(scope).first().report


def test_a_reminder_starts_a_playbook_up_to_its_go_gate(stage, scope):
    assert fire(scope, playbook="weekly reorder") == "The playbook waits for your go-ahead."
    [performance] = started(scope)
    assert stage.play(performance.pk)["waits_for"] == "go-gate"

    assert "still under way" in fire(scope, playbook="weekly reorder")
    assert len(started(scope)) == 1


def test_a_reminder_waits_for_the_performance_of_an_earlier_version_too(stage, scope):
    stage.start(stage.approved("Look."))
    stage.approved("Look again.")

    assert "still under way" in fire(scope, playbook="routine")


def test_a_withdrawn_playbook_is_not_taken_for_another_of_a_like_name(stage, scope):
    stage.approved(name="routine")
    reject_playbook(scope, playbook_id=stage.approved(name="the routine").pk)

    assert "not approved" in fire(scope, playbook="the routine", go=True)


def test_a_reminder_acts_with_the_role_that_its_person_has(stage, tenant, make_member):
    member = Member(make_member(tenant))

    assert fire(member.scope, playbook="weekly reorder", go=True) == "The playbook has started."
    with scoped(member.scope):
        assert [(run.role, run.beat) for run in started(member.scope)[0].runs.all()] == [
            ("member", 0)
        ]


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ({"playbook": "stocktake"}, "no such playbook"),
        ({"playbook": 7}, "metadata is wrong"),
        ({"playbook": "weekly reorder", "go": "yes"}, "metadata is wrong"),
        ({"playbook": "why did sales change", "go": True}, "needs context: period"),
        ({"playbook": "weekly reorder", "shared": True}, "everyone's"),
    ],
)
def test_a_reminder_that_cannot_start_its_playbook_says_why(scope, order, cause):
    assert cause in fire(scope, **order)
    assert started(scope) == []


def test_the_schedule_form_makes_such_a_reminder(owner, scope):
    client, due = Member(owner).client, timezone.now() + timedelta(days=2)
    fields = {"tenant": owner.tenant_id, "due_at": f"{due:%Y-%m-%dT08:00}", "repeat": "weekly"}
    address = "/playbooks/why-did-sales-change/schedule"

    assert "This field is required" in client.post(address, fields).text
    inbox = client.post(address, fields | {"context-period": "last week", "go": "on"}, follow=True)

    [(reminder, repeat)] = inbox.context["upcoming"]
    assert (reminder.person_id, repeat) == (scope.person_id, "Every week")
    assert reminder.metadata["context"] == {"period": "last week"}
    assert reminder.metadata["go"] is True
    assert client.get("/playbooks").text.count("Scheduled for") == 1


def test_the_inbox_links_to_what_a_reminder_started(owner, scope):
    fire(scope, playbook="weekly reorder")

    [performance] = started(scope)
    link = f'href="/playbooks/performances/{performance.pk}"'
    assert link in Member(owner).client.get("/inbox").text


def perform(tenant, *arguments):
    call_command("perform", *arguments, "--tenant", tenant.slug, stdout=(out := StringIO()))
    return out.getvalue()


def test_the_command_asks_and_then_prints_each_beat(tenant, monkeypatch):
    typed = iter(["last week", "y"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))

    printed = perform(tenant, "why did sales change")

    assert "1. Measure the change: Compare sales for last week" in printed
    assert printed.count(": applied\n") == printed.count("There are no sales") == 3
    assert printed.endswith("Completed.\n")


def test_the_command_gives_json_and_fails_with_the_cause(tenant):
    assert json.loads(perform(tenant, "weekly reorder", "--json"))["waits_for"] == "go-gate"
    assert json.loads(perform(tenant, "weekly-reorder", "--go", "--json"))["outcome"] == "success"
    with pytest.raises(CommandError, match="No language model is answering"):
        perform(tenant, "investigate", "--problem", "Is the harpsichord in tune?", "--go")
    with pytest.raises(CommandError, match="KEY=VALUE"):
        perform(tenant, "weekly reorder", "--context", "period")


def test_a_models_reason_cannot_drive_the_terminal(tenant, model):
    model.scripts["turn"].extend([verdict("failed", reason="No\x1b[2J", end_early=True), "No."])

    with pytest.raises(CommandError, match=r"^No\[2J$"):
        perform(tenant, "weekly reorder", "--go")
