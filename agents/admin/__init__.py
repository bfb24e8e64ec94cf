"""The admin's home page, and its pages for what the agent does and is told."""

from agents.admin import (
    approvals,
    blocks,
    conversations,
    evaluations,
    performances,
    playbooks,
    ratings,
    reports,
    usage,
)
from agents.admin.home import home_context
from tenants.admin.site import site

site.home = home_context

__all__ = [
    "approvals",
    "blocks",
    "conversations",
    "evaluations",
    "performances",
    "playbooks",
    "ratings",
    "reports",
    "usage",
]
