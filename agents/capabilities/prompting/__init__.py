"""One compiler for a prompt's sources. docs/python.md explains it."""

from agents.capabilities.prompting.capability import Prompting, Source
from agents.capabilities.prompting.compiler import Compiled, compile_prompt

__all__ = ["Compiled", "Prompting", "Source", "compile_prompt"]
