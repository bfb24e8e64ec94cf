"""Answers with no language model, from the examples that tools declare. See docs/offline.md.

Start at `dialogue`, which passes each message to `writes`, `grammar`, `reads` or `recall`.
"""

from agents.providers.offline.provider import OfflineProvider

__all__ = ["OfflineProvider"]
