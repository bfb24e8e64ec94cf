import pytest

from agents.observability import register_callback
from tests.agents.memory.conftest import model, talk

__all__ = ["model", "talk"]


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


@pytest.fixture
def register():
    undoings = []
    yield lambda callback, **options: undoings.append(register_callback(callback, **options))
    for undo in undoings:
        undo()
