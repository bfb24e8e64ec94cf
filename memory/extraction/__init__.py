"""Extracts facts from what a person said, and never from recalled text or the agent's words."""
