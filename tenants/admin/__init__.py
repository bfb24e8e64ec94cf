"""The admin site, limited to one tenant at a time. `memory` and `agents` register their pages."""
