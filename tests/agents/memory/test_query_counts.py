"""Every statement is a round trip that a person waits for. A change to a count is a decision."""

from contextlib import contextmanager

import pytest
from django.db.backends.utils import CursorWrapper

from memory.recall.search import recall
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.writes import write_memories

QUESTION = "Who supplies our oat milk?"


@pytest.fixture
def counted(monkeypatch):
    """Unlike Django's own counter, it sees the thread that keeps the person's message."""

    @contextmanager
    def count():
        statements, execute = [], CursorWrapper.execute

        def noting(cursor, sql, *arguments):
            statements.append(sql)
            return execute(cursor, sql, *arguments)

        with monkeypatch.context() as patch:
            patch.setattr(CursorWrapper, "execute", noting)
            yield statements

    return count


def remember(scope, count):
    facts = [Fact(f"Dairy number {n} supplies our oat milk.") for n in range(count)]
    said = [Episode(f"The oat milk came late on day {n}.", speaker="user") for n in range(count)]
    write_memories(scope, [*facts, *said])


@pytest.mark.parametrize("memories", [1, 60])
def test_a_recall_takes_the_same_statements_however_much_is_remembered(scope, counted, memories):
    remember(scope, memories)
    with counted() as statements:
        assert recall(scope, QUESTION)
    assert len(statements) == 13


@pytest.mark.parametrize(("memories", "earlier_turns"), [(1, 1), (60, 12)])
def test_a_turn_takes_the_same_statements_whatever_came_before(
    scope, talk, counted, monkeypatch, memories, earlier_turns
):
    monkeypatch.setattr("tenants.jobs.wake", lambda queue: None)
    monkeypatch.setattr("agents.worker.journal.SAVE_SECONDS", 3600)
    remember(scope, memories)
    run = None
    for _ in range(earlier_turns):
        run = talk.say(QUESTION, after=run)
    with counted() as statements:
        talk.say(QUESTION, after=run)
    assert len(statements) == 103
