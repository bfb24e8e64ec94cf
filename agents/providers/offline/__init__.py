"""Answers with no language model, from the examples that tools declare. See docs/offline.md."""

from agents.providers.offline.provider import OfflineProvider

__all__ = ["OfflineProvider"]
