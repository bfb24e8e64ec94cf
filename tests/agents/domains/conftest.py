from tests.agents.memory.conftest import model, talk, teammate

__all__ = ["model", "talk", "teammate"]
