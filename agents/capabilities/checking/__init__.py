"""Checks an answer's figures, ids and claims against evidence. See docs/concepts.md."""

from agents.capabilities.checking.bindings import Keys
from agents.capabilities.checking.capability import Checking

__all__ = ["Checking", "Keys"]
