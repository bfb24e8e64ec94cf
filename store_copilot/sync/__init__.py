"""Reads sales and stock from a shop's own PostgreSQL database. docs/store.md explains it."""
