"""Turns with given results, for the checks to read."""

import json

from agents import Agent, ToolOutput, tool
from agents.capabilities.checking import Checking
from agents.kernel.events import ExtensionEvent
from agents.providers.scripted import ScriptedProvider, call
from store_copilot.domain import STORE

SUMMARY = {
    "start": "2026-03-01",
    "end": "2026-03-14",
    "revenue": "12437.20",
    "units": 1204,
    "orders": 318,
    "average_order": "39.11",
    "revenue_change_percent": "-8.4",
    "top_sellers": [
        {"sku": "COL-330", "name": "Cola 330 ml", "units": 86, "revenue": "257.14"},
        {"sku": "EGG-12", "name": "Farm Eggs 12 pack", "units": 41, "revenue": "122.59"},
        {"sku": "TEA-01", "name": "Green Tea", "units": 17, "revenue": "2.99"},
    ],
    "trend": [
        {"start": "2026-03-06", "end": "2026-03-06", "revenue": "911.05", "units": 73},
        {"start": "2026-03-07", "end": "2026-03-07", "revenue": "1405.60", "units": 74},
    ],
}


@tool(effect="read")
def summary():
    """Sum up the sales."""
    return ToolOutput(SUMMARY, "Revenue was **£12,437.20**.")


def reported(result, name):
    return [x.payload for x in result.events if isinstance(x, ExtensionEvent) and x.name == name]


def flagged(answer, question="How are sales?", results=None):
    """What the store's checks find in an answer that follows these results."""
    results = [("summary", json.dumps(SUMMARY))] if results is None else results
    left = [content for _, content in results]

    def giving(name):
        effect = "database" if name in ("update_stock", "register_product") else "read"
        return tool(name=name, effect=effect)(_next_of(left))

    calls = [[call(name) for name, _ in results]] if results else []
    checking = Checking(**{**STORE.checking, "figures": "observe", "fabrication": "observe"})
    tools = [giving(name) for name in dict(results)]
    result = Agent(ScriptedProvider(*calls, answer), tools, [checking]).run(question)
    return [
        x["text"] for each in reported(result, "fabrication_detected") for x in each["findings"]
    ]


def _next_of(contents):
    def give():
        """Give the next result."""
        return contents.pop(0)

    return give
