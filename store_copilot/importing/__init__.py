"""Reads a shop's own sales files."""

from store_copilot.importing.sales import ImportResult, import_sales

__all__ = ["ImportResult", "import_sales"]
