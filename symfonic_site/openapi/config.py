"""Read by the settings, so it imports nothing of Django."""

from typing import Any

SCHEMA_CLASS = "drf_spectacular.openapi.AutoSchema"
SPECTACULAR: dict[str, Any] = {"TITLE": "Symfonic"}
