"""Turns with given results, for the checks to read."""

import json
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Any

from agents import Agent, Attach, Capability, Context, ToolOutput, tool
from agents.capabilities.checking import Checking
from agents.kernel.events import ExtensionEvent
from agents.kernel.messages import ToolCall
from agents.providers.scripted import ScriptedProvider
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


@dataclass
class Today(Capability):
    day: str

    def assemble_prompt(self, turn):
        return Attach([Context(kind="clock", text=f"{self.day} 12:00, UTC", trusted=True)])


def answered(answer, question="How are sales?", results=None, today="2026-03-14"):
    """A turn under the store's checks. A result is a tool's name, its content and any arguments."""
    results = [("summary", json.dumps(SUMMARY))] if results is None else results
    left = [content for _, content, *_ in results]
    calls = [
        ToolCall(id=f"call-{at}", name=name, arguments=dict(*arguments))
        for at, (name, _, *arguments) in enumerate(results)
    ]

    def giving(name):
        effect = "database" if name in ("update_stock", "register_product") else "read"
        names = {key for each in calls if each.name == name for key in each.arguments}
        return tool(name=name, effect=effect)(_next_of(left, names))

    checking = Checking(**{**STORE.checking, "figures": "observe", "fabrication": "observe"})
    tools = [giving(name) for name in {each.name for each in calls}]
    provider = ScriptedProvider(*([calls] if calls else []), answer)
    return Agent(provider, tools, [Today(today), checking]).run(question)


def flagged(*turn, **options):
    """What the store's checks find in an answer that follows these results."""
    reports = reported(answered(*turn, **options), "fabrication_detected")
    return [x["text"] for each in reports for x in each["findings"]]


def linked(*turn, **options):
    reports = reported(answered(*turn, **options), "figures_checked")
    return [x["text"] for each in reports for x in each["figures"]]


def _next_of(contents, names):
    def give(**arguments):
        """Give the next result."""
        return contents.pop(0)

    give.__signature__ = Signature(
        [Parameter(x, Parameter.KEYWORD_ONLY, default=None, annotation=Any) for x in names]
    )
    give.__annotations__ = dict.fromkeys(names, Any)
    return give
