"""Messages, events, tools and the turn loop. Nothing here imports Django or a provider's SDK."""
