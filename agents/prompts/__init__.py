"""A tenant's own part of the prompt: prompt blocks, onboarding and a client's instructions."""
