"""Finds the memories that bear on a question. docs/architecture.md explains how."""
