"""What a turn stores and computes must not grow with its conversation, or faster than its text."""

from datetime import timedelta

import time_machine
from django.utils import timezone

from agents import Agent
from agents.capabilities.checking import Checking, capability
from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage
from agents.runs.conversations import find_run
from agents.runs.log import read_events
from memory.models import Source
from memory.store.deletion import forget
from tests.agents.memory.conftest import model, talk
from tests.store_copilot.shop import rows
from tests.support.jobs import perform_due

__all__ = ["model", "talk"]


class WordByWord:
    name = model = "scripted"

    def __init__(self, text):
        self.text = text

    def stream(self, request):
        for word in self.text.split(" "):
            yield e.TextDeltaEvent(text=f"{word} ")
        yield AssistantMessage(text=f"{self.text} ")


def test_a_streamed_table_is_searched_a_few_times_over_and_not_for_each_word(monkeypatch):
    searched, parts = [], capability.complete_parts
    monkeypatch.setattr(capability, "complete_parts", lambda x: searched.append(len(x)) or parts(x))
    table = "| Oat milk | low |\n" * 2000
    result = Agent(WordByWord(table), capabilities=[Checking()]).run("Show it")
    assert result.text.strip() == table.strip()
    assert sum(searched) < 20 * len(table)


def test_a_late_answer_adds_few_sources_and_still_goes_with_the_first_message(talk):
    run = None
    for number in range(12):
        run = talk.say(f"Crate {number} holds pears", f"Answer {number}.", after=run)
    first, *_, answer = talk.memories("episode")
    assert len(rows(talk.scope, Source, memory=answer)) == 2
    forget(talk.scope, memory_ids=[first.pk])
    assert not [text for text in talk.contents("episode") if text.startswith("Answer")]


def test_the_pieces_of_an_answer_are_joined_after_a_day(talk, model, monkeypatch):
    monkeypatch.setattr(model, "stream", WordByWord("One. Two. Three. Four.").stream)
    monkeypatch.setattr("agents.worker.journal.join_deltas", lambda first, second: None)
    run = talk.say("hello")
    assert len(texts_of(talk, run)) > 1
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        perform_due("join_deltas", talk.scope)
    assert texts_of(talk, run) == ["One. Two. Three. Four. "]


def texts_of(talk, run):
    events = read_events(find_run(talk.scope, run.pk))
    return [each.text for each in events if isinstance(each, e.TextDeltaEvent)]


def test_a_conversation_comes_in_pages_from_its_end(talk, local_api):
    run = None
    for number in range(5):
        run = talk.say(f"Message {number}", after=run)
    pages, address = [], f"/api/v1/chats/{run.conversation_id}?limit=2"
    while address:
        page = local_api.get(address).json()
        pages.append([each["message"][-1] for each in page["runs"]])
        address = page["next"]
    assert pages == [["3", "4"], ["1", "2"], ["0"]]
