import pytest

from tests.agents.memory.conftest import model, talk
from tests.agents.playbooks.stage import Stage

__all__ = ["model", "talk"]


@pytest.fixture
def stage(scope):
    return Stage(scope)
