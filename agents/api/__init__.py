"""The HTTP API: our own routes, the OpenAI-compatible ones and MCP."""
