"""drf-spectacular's settings. settings.py imports this, so it imports nothing of Django."""

from typing import Any

# Each tag, with how its paths begin. The first that fits is taken.
TAGS = {
    "Turns": ("chat", "stream", "resume", "runs", "attachments"),
    "Approvals": ("approvals",),
    "Memory": ("memories", "recall", "context", "people"),
    "Graph": ("edges", "graph"),
    "Skills": ("procedures",),
    "Reminders": ("events", "reminders", "inbox"),
    "Documents": ("documents",),
    "Consolidation": ("memory/",),
    "Playbooks": ("playbooks", "performances"),
    "Store": ("store",),
    "Usage": ("admin/tenants", "metrics"),
    "Prompt": ("admin/prompt-blocks",),
    "Audit": ("admin/audit",),
    "Privacy": ("tenants/me",),
}
DESCRIPTION = """\
Send `Authorization: Bearer KEY`. The key decides the tenant. `user_id` is your own name for a
person: an admin key may name anyone, a customer key must name a customer, and a member's key acts
as its member only.

Times are ISO 8601, and money is a decimal string. A refusal is `{"error": {"code", "message"}}`:
400 for a bad value or an unknown field, 401 for an unknown key, 402 for a spent budget, 403 for a
role that is too low, 404 for a record that is missing or someone else's, 409 for a conflict,
413 for a body that is too large, and 429 for too many requests.
"""

SCHEMA_CLASS = "symfonic_site.openapi.inspector.RouteSchema"
SPECTACULAR: dict[str, Any] = {
    "TITLE": "Symfonic API",
    "VERSION": "1",
    "DESCRIPTION": DESCRIPTION,
    "OAS_VERSION": "3.1.0",
    "TAGS": [{"name": name} for name in TAGS],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "PREPROCESSING_HOOKS": ["symfonic_site.openapi.config.only_our_api"],
    "POSTPROCESSING_HOOKS": [],  # Choices stay beside their fields, and need no names.
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "COMPONENT_SPLIT_REQUEST": True,  # Without it, an upload is described as a URL.
    "COMPONENT_SPLIT_PATCH": False,
    "SORT_OPERATIONS": False,
}


def only_our_api(endpoints: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """The OpenAI-compatible routes, MCP and Mem0's follow their own specifications."""
    return [endpoint for endpoint in endpoints if endpoint[0].startswith("/api/v1/")]
