"""The admin's home page, and its pages for reports, conversations and runs."""

from agents.admin import conversations, reports, usage
from agents.admin.home import morning
from tenants.admin.site import site

site.home = morning

__all__ = ["conversations", "reports", "usage"]
