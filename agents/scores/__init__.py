"""Patterns, scores and the engine. Nothing here reads a clock, a file or a database."""
