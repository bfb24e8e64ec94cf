"""Brings a shop's own files in: sales, and catalogues with stock."""

from typing import Any

from store_copilot.importing.catalogue import import_items
from store_copilot.importing.jobs import import_file
from store_copilot.importing.results import ImportResult
from store_copilot.importing.sales import import_lines
from tenants.scope import Scope

__all__ = ["ImportResult", "import_file", "import_items", "import_lines", "import_sales"]


def import_sales(scope: Scope, *, content: bytes, **options: Any) -> ImportResult:
    """`import_file`, for a caller that needs only the result."""
    return import_file(scope, content=content, **options)[0]
