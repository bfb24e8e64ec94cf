"""Memory inside a turn. See docs/concepts.md."""
