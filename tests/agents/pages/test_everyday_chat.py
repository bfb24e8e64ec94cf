"""Renaming, searching and retrying; editing a reminder; and a shop's documents."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from agents.kernel.messages import ToolCall
from agents.models import Conversation
from agents.pages import blocks, chat
from agents.runs import transitions
from agents.runs.control import retry_run, start_run
from agents.runs.conversations import find_run
from agents.runs.summary import summarise_run
from agents.worker.runner import perform_run
from memory.documents.library import add_document
from memory.files.uploads import Upload
from memory.reminders import Reminder, find_reminder
from tenants.errors import Conflict
from tenants.models import Job
from tenants.scope import scoped
from tenants.timezones import set_zone
from tests.agents.pages.members import Member, reply
from tests.memory.api.conftest import Caller
from tests.memory.test_facts import write
from tests.support.files import image
from tests.support.forms import form_with


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="store")


@pytest.fixture
def member(owner):
    return Member(owner)


def test_a_conversation_is_found_by_its_name_or_by_what_was_said(member, key, local_api):
    run = member.past_run("Who brings the crème?", reply("Arla does, 100% of it."))
    member.past_run("Something else")
    path = f"/api/v1/chats/{run.conversation_id}"
    assert (
        local_api.patch(path, {"title": " Dairy\n"}, "application/json").json()["title"] == "Dairy"
    )
    assert local_api.patch(path, {"title": " "}, "application/json").status_code == 400
    for words, count in {"dairy": 1, "arla CRÈME": 1, "%": 1, "end_turn": 0, "": 2}.items():
        assert len(Caller(key).get("/chats", q=words)["results"]) == count, words
    assert "Dairy" in member.client.get("/chats", {"q": "arla"}).text


def test_the_list_has_dates_and_reaches_the_open_conversation(member, monkeypatch):
    monkeypatch.setattr(chat, "MAX_LISTED", 2)
    oldest, *_ = (member.past_run(f"Topic {number}") for number in range(4))
    with scoped(member.scope):
        long_ago = datetime(2024, 3, 5, 12, tzinfo=UTC)
        Conversation.objects.filter(pk=oldest.conversation_id).update(updated_at=long_ago)
    assert "5 Mar 2024" not in member.client.get("/").text
    assert "5 Mar 2024" in member.client.get(f"/chats/{oldest.conversation_id}").text


def test_a_stopped_turn_is_retried_once_with_its_files(member):
    with scoped(scope := member.scope):
        sent = {"message": "What is this?", "uploads": [Upload("a.png", image())]}
        transitions.cancel(run := start_run(scope, **sent, wake_worker=False))
        again, twice = (retry_run(scope, run_id=run.pk) for _ in range(2))
        assert (again, again.conversation_id) == (twice, run.conversation_id)
        assert (summarise_run(again)["message"], again.files.get().name) == (
            "What is this?",
            "a.png",
        )
        transitions.complete(again)
    with pytest.raises(Conflict, match="failed or stopped"):
        retry_run(scope, run_id=again.pk)


def test_a_reminders_time_and_words_can_be_edited(member):
    set_zone(scope := member.scope, name="Asia/Tokyo")
    reminder = write(
        scope, Reminder("Water it", due_at=datetime(2099, 1, 1, tzinfo=UTC), repeat="weekly")
    )
    assert "Cancel all of its future times?" in member.client.get("/inbox").text
    form = form_with(member.client, f"/inbox/reminders/{reminder.pk}", "due_at")
    assert form.fields["due_at"] == "2099-01-01T09:00"
    form.send(member.client, due_at="2099-02-01T10:30", content="Water the fern")
    saved = find_reminder(scope, reminder.pk)
    assert (saved.content, saved.schedule.repeat) == ("Water the fern", "weekly")
    assert Job.objects.get(target=reminder.pk).due_at.isoformat() == "2099-02-01T01:30:00+00:00"
    assert "10:30 JST" in member.client.get(f"/memory/{reminder.pk}").text
    assert "changed after the page" in form.send(member.client, content="Stale").text


@pytest.mark.parametrize(
    "asked", ["What is our returns policy?", "Search the handbook for returns"]
)
def test_the_stores_agent_searches_its_documents(scope, asked):
    add_document(scope, upload=Upload("handbook.txt", b"Returns are taken for a fortnight."))
    run = start_run(scope, message=asked, wake_worker=False)
    perform_run(scope.tenant_id, run.pk)
    assert "a fortnight" in summarise_run(find_run(scope, run.pk))["text"]


def test_a_tools_card_leaves_out_lists_of_ids():
    call = ToolCall(id="c", name="forget", arguments={"ids": [str(uuid4())], "about": "my knee"})
    assert blocks.Tool("key", call).arguments == [("about", "my knee")]
