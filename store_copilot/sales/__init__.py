"""Writes sales, and keeps what follows from them in step."""
