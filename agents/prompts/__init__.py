"""A tenant's own part of the prompt: its named blocks, and what its agent has yet to learn."""
