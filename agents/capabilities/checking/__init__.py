"""Holds an answer to what the turn really has. docs/checking.md explains each check."""

from agents.capabilities.checking.capability import Checking
from agents.capabilities.checking.evidence import Keys

__all__ = ["Checking", "Keys"]
