"""The demo shop."""

from store_copilot.demo.seeding import seed_demo_shop

__all__ = ["seed_demo_shop"]
