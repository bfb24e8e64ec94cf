"""Memory inside a turn. See docs/turn-memory.md."""

from agents.capabilities.memory.remembering import Remembering

__all__ = ["Remembering"]
