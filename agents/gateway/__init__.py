"""The way to a model: choosing it, reserving and settling each call, and reporting usage."""
