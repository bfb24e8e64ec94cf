"""The store copilot's tools. Each gives data for a model, and Markdown for the shop's owner."""
