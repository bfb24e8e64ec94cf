"""Holds an answer to what the turn really has. docs/concepts.md explains the checks."""

from agents.capabilities.checking.capability import Checking
from agents.capabilities.checking.evidence import Keys

__all__ = ["Checking", "Keys"]
