"""Imports memories from Mem0, from chat transcripts and from our own export."""
