"""Writes, reads and deletes memories and the links between them."""
