"""`/mcp`: memory and the domain's read-only tools, for other agents."""
