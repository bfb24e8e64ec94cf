"""Memory inside a turn. See docs/concepts.md."""

from agents.capabilities.memory.remembering import Remembering

__all__ = ["Remembering"]
