"""The admin's home page, and its pages for what the agent does and is told."""

from agents.admin import blocks, conversations, performances, playbooks, reports, usage
from agents.admin.home import morning
from tenants.admin.site import site

site.home = morning

__all__ = ["blocks", "conversations", "performances", "playbooks", "reports", "usage"]
