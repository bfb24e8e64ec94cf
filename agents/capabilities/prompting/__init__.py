"""One compiler for a prompt's sources. docs/python.md explains it."""

from agents.capabilities.prompting.capability import Prompting, Source

__all__ = ["Prompting", "Source"]
