"""The replies that routes share with management commands."""
