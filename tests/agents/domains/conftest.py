from tests.agents.memory.conftest import model, talk, teammate, unswept

__all__ = ["model", "talk", "teammate", "unswept"]
