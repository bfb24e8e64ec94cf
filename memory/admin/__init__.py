"""The admin's pages for skills and memories."""

from memory.admin import memories, skills

__all__ = ["memories", "skills"]
