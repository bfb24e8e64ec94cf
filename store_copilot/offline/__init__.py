"""What the store teaches the offline provider. docs/offline.md has the syntax."""
