from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from uuid import uuid4

import pytest

from agents.kernel.events import TextDeltaEvent
from agents.kernel.reply_events import starting
from agents.runs import transitions
from agents.runs.control import start_run
from agents.worker import pacing
from agents.worker.pacing import RecentTenants, paced_start
from tests.support.holding import HANG


@pytest.fixture
def begin(monkeypatch):
    """Begins a tenant's turn in another thread."""
    monkeypatch.setattr(pacing, "MAX_WAIT_SECONDS", 2 * HANG)

    def turn(tenant_id):
        with paced_start(tenant_id):
            return "begun"

    with ThreadPoolExecutor(2) as threads:
        yield lambda tenant_id: threads.submit(turn, tenant_id)


def test_a_turn_waits_until_the_one_before_it_reaches_its_model(begin):
    with paced_start(tenant := uuid4()) as tell:
        following = begin(tenant)
        tell(TextDeltaEvent(text="Not yet"))
        assert begin(uuid4()).result(HANG) == "begun"
        assert wait([following], 0.2).not_done
        tell(starting("loopback"))
        assert following.result(HANG) == "begun"


def test_a_turn_that_fails_before_its_model_lets_the_next_one_go(begin):
    with suppress(ZeroDivisionError), paced_start(tenant := uuid4()):
        following = begin(tenant)
        _ = 1 / 0
    assert following.result(HANG) == "begun"


def test_a_turn_that_is_stuck_before_its_model_is_not_waited_for(begin, monkeypatch):
    monkeypatch.setattr(pacing, "MAX_WAIT_SECONDS", 0.01)
    with paced_start(tenant := uuid4()):
        assert begin(tenant).result(HANG) == "begun"


def test_a_tenant_has_company_only_for_a_while_after_anothers_turn(monkeypatch):
    company, ours, theirs = RecentTenants(), uuid4(), uuid4()
    seen = [company.record(each) for each in (ours, ours, theirs, ours, ours)]
    assert seen == [False, False, True, True, True]
    monkeypatch.setattr(pacing, "SHARED_SECONDS", 0)
    assert not company.record(ours)


def test_only_turns_behind_a_backlog_are_paced(scope, monkeypatch):
    paced = []
    monkeypatch.setattr(transitions, "DUE_KIND", "unswept")
    monkeypatch.setattr(transitions, "BACKLOG", 3)
    monkeypatch.setattr(
        transitions.current_app, "send_task", lambda _, given, **options: paced.append(given[2])
    )
    for _ in range(4):
        start_run(scope, message="Flood")
    assert paced == [False, False, True, True]
