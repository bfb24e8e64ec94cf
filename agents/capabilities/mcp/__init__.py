"""Tools from MCP servers. Settings import `servers`, so nothing is loaded here."""
