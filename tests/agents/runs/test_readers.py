"""What a reader makes of the messages that announce saved events, in any order."""

import pytest
from asgiref.sync import async_to_sync

from agents.kernel import events as e
from agents.runs import broadcast, transitions
from agents.runs.control import start_run
from agents.runs.feed import RunReader
from agents.worker.journal import RunJournal
from memory.store.deletion import forget
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.scope import scoped


@pytest.fixture
def working(scope, monkeypatch):
    """A claimed run's journal, a reader that is up to date, and the messages that are sent."""
    with scoped(scope):
        transitions.claim(run := start_run(scope, message="Hello", wake_worker=False))
    reader, sent = RunReader(scope, run), []
    async_to_sync(reader.catch_up)()
    monkeypatch.setattr(broadcast, "publish", lambda group, message: sent.append(message))
    return RunJournal(run), reader, sent


def taken(reader, messages):
    return [frame.event for each in messages for frame in async_to_sync(reader.take)(each)]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 1, 0, 2, 0), (0, 2)])
def test_each_event_comes_once_and_in_order_though_messages_are_lost_or_repeated(working, order):
    journal, reader, sent = working
    batches = [[e.FeedbackEvent(text=f"{n}{part}") for part in "ab"] for n in range(3)]
    for batch in batches:
        journal.record(*batch)
    assert taken(reader, [sent[n] for n in order]) == [x for batch in batches for x in batch]


def test_a_memory_that_is_forgotten_on_the_way_reaches_no_reader(scope, working):
    journal, reader, sent = working
    fact = write_memory(scope, Fact("The safe is behind the clock.")).memory
    journal.record(
        e.ActivationEvent(node_id=str(fact.pk), node_label=fact.content, score=1, layer="semantic")
    )
    forget(scope, memory_ids=[fact.pk])
    assert "safe" not in str(sent)
    assert taken(reader, sent) == []


def test_a_late_message_does_not_bring_an_ended_run_back(scope, working):
    journal, reader, sent = working
    journal.record(e.FeedbackEvent(text="Again."))
    with journal.transaction() as run:
        transitions.complete(run)
    taken(reader, sent[::-1])
    assert reader.run.status == "completed"
