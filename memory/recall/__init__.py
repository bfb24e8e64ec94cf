"""Finds the memories that are relevant to a question. docs/architecture.md explains how."""
