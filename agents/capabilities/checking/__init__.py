"""Checks an answer's figures, ids and claims against evidence. See docs/concepts.md."""

from agents.capabilities.checking.capability import Checking
from agents.capabilities.checking.evidence import Keys

__all__ = ["Checking", "Keys"]
