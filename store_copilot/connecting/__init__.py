"""Reads sales and stock from a shop's own PostgreSQL database. docs/connection.md explains it."""
