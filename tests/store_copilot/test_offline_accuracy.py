"""The offline provider on questions that were frozen before it was written. Do not tune on them."""

import json
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

from agents.capabilities.memory.capability import MemoryCapability
from agents.kernel.messages import Context, UserMessage
from agents.kernel.provider import Request
from agents.providers.offline import OfflineProvider
from memory.index.embedding import default_embedder
from store_copilot.demo.shop import seed_demo_shop
from store_copilot.product_search import find_products
from store_copilot.tools.registry import TOOLS as STORE_TOOLS
from tenants.scope import Scope

FROZEN = json.loads((Path(__file__).parent / "questions.json").read_text())
TODAY = date.fromisoformat(FROZEN["today"])
DEFAULTS = {"by": "revenue", "limit": 5, "stock": 0}
TOOLS = [*STORE_TOOLS, *MemoryCapability(Scope(uuid4()), thread="", turn_id=uuid4()).tools]
PROVIDER = OfflineProvider(embed=lambda texts: default_embedder().embed(texts))


def calls_for(text):
    message = UserMessage(text=text, context=(Context(kind="clock", text=f"{TODAY} 09:00"),))
    *_, reply = PROVIDER.stream(Request(messages=(message,), tools=[tool.spec for tool in TOOLS]))
    return reply.tool_calls


def meaning(scope, arguments):
    """Arguments in one spelling: days as dates, a product as its SKU, no defaults."""
    meant = {name: value for name, value in arguments.items() if value != DEFAULTS.get(name)}
    meant.pop("reason", None)  # The labels do not tell a delivery or waste from other changes.
    if days := meant.pop("days", None):
        meant |= {"start": str(TODAY - timedelta(days - 1)), "end": str(TODAY)}
    if product := meant.pop("product", None):
        meant["sku"] = " ".join(found.sku for found in find_products(scope, product))
    if "price" in meant:
        meant["price"] = Decimal(str(meant["price"]))
    return meant


def test_nine_in_ten_questions_get_the_right_tool_and_arguments(scope):
    seed_demo_shop(scope)
    misses = []
    for question in FROZEN["questions"]:
        got = [(call.name, meaning(scope, call.arguments)) for call in calls_for(question["text"])]
        if got != [(question["tool"], meaning(scope, question["expect"]))]:
            misses.append((question["text"], got))
    print(f"{len(FROZEN['questions']) - len(misses)} right. Missed:", *misses, sep="\n")
    assert len(misses) <= len(FROZEN["questions"]) / 10


def test_no_write_is_guessed():
    writes = {tool.name for tool in TOOLS if tool.spec.writes}
    reads = [each["text"] for each in FROZEN["questions"] if each["tool"] not in writes]
    texts = FROZEN["no_write"] + reads
    assert [text for text in texts if writes & {call.name for call in calls_for(text)}] == []
