"""The demo shop."""

from store_copilot.demo.conversations import seed_demo_conversations
from store_copilot.demo.seeding import seed_demo_shop

__all__ = ["seed_demo_conversations", "seed_demo_shop"]
