"""The demo shop."""

from store_copilot.demo.conversations import seed_demo_conversations as seed_demo_conversations
from store_copilot.demo.seeding import seed_demo_shop as seed_demo_shop
