"""Brings a shop's own files in: sales, and catalogues with stock."""

from store_copilot.importing.catalogue import import_items as import_items
