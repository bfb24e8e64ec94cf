import pytest

from agents.runs import transitions
from tests.agents.memory.conftest import model, talk, unswept
from tests.agents.playbooks.stage import Stage

__all__ = ["model", "talk", "unswept"]


@pytest.fixture(autouse=True)
def unheard(request, monkeypatch):
    """A worker that an earlier test left running must not take a beat that is performed here."""
    if "stack" not in request.fixturenames:
        monkeypatch.setattr(transitions, "send_to_worker", lambda run, priority: None)


@pytest.fixture
def stage(scope):
    return Stage(scope)
