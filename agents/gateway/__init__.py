"""The gateway to models: routing, reserving and settling each call, and reporting usage."""
