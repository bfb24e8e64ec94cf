"""The admin's home page, and its pages for reports, conversations, runs and prompt blocks."""

from agents.admin import blocks, conversations, reports, usage
from agents.admin.home import morning
from tenants.admin.site import site

site.home = morning

__all__ = ["blocks", "conversations", "reports", "usage"]
