"""Example requests for each tool, for the offline provider. docs/offline.md has the syntax."""
