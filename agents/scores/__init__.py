"""The pure core of playbooks: patterns, scores and the engine. It reads no clock or database."""
