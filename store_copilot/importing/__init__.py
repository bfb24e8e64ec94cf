"""Brings a shop's own files in: sales, and catalogues with stock."""
