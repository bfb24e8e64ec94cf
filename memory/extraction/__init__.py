"""Makes facts of what a person said, and never of recalled text or the agent's words."""
