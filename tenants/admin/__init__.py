"""The admin site, limited to one tenant at a time. `memory` and `agents` register their pages."""

from tenants.admin import accounts, audit

__all__ = ["accounts", "audit"]
