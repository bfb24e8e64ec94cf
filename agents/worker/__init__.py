"""What Celery workers do: turns, extraction, consolidation and recovery."""
