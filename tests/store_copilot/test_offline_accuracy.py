"""The offline provider on questions that were written apart from its rules."""

import json
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

from agents.capabilities.memory.capability import MemoryCapability
from agents.kernel.messages import AssistantMessage, Context, ToolMessage, UserMessage
from agents.kernel.provider import Request
from agents.providers.offline import OfflineProvider
from memory.index.embedding import default_embedder
from store_copilot.demo.shop import seed_demo_shop
from store_copilot.offline.readings import describe
from store_copilot.product_search import find_products
from store_copilot.tools.registry import TOOLS as STORE_TOOLS
from tenants.scope import Scope

FROZEN = json.loads((Path(__file__).parent / "questions.json").read_text())
TODAY = date.fromisoformat(FROZEN["today"])
DEFAULTS = {"by": "revenue", "limit": 5, "stock": 0}
TOOLS = [*STORE_TOOLS, *MemoryCapability(Scope(uuid4()), thread="", turn_id=uuid4()).tools]
SPECS = [tool.spec for tool in TOOLS]
PROVIDER = OfflineProvider(embed=lambda texts: default_embedder().embed(texts))


def calls_for(text):
    message = UserMessage(text=text, context=(Context(kind="clock", text=f"{TODAY} 09:00"),))
    *_, reply = PROVIDER.stream(Request(messages=(message,), tools=SPECS))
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


def reading_of(turns):
    """The last question as it was read, without the usual year and period. None if refused."""
    messages, clock = [], (Context(kind="clock", text="2026-03-18 09:00"),)
    for text in turns:
        messages.append(UserMessage(text=text, context=clock))
        *_, reply = PROVIDER.stream(Request(messages=tuple(messages), tools=SPECS))
        results = [
            ToolMessage(tool_call_id=x.id, tool_name=x.name, content=".") for x in reply.tool_calls
        ]
        messages += [reply, *results, AssistantMessage(text=".")] if results else [reply]
    readings = " + ".join(describe((call.name, call.arguments)) for call in reply.tool_calls)
    return readings.replace(" 2026", "").replace(", the last 30 days", "") or None


def test_a_shopkeepers_question_is_read_as_meant_or_refused():
    """The questions are model-written, and each reading is model-checked against its meaning."""
    questions = json.loads((Path(__file__).parent / "shopkeeper_questions.json").read_text())
    got = {" / ".join(each["turns"]): reading_of(each["turns"]) for each in questions}
    assert got == {" / ".join(each["turns"]): each["reading"] for each in questions}
