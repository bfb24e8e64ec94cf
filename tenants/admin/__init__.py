"""The admin site, and what holds it to one tenant. `memory` and `agents` register its pages."""

from tenants.admin import accounts, audit

__all__ = ["accounts", "audit"]
