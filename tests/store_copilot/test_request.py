"""What a language model is offered in a shop, and the periods that it may give in words."""

import json
from datetime import UTC, date
from uuid import uuid4

import pytest

from agents import Agent
from agents.capabilities.clock import Clock
from agents.capabilities.prompting import Prompting
from agents.capabilities.tool_hints import ToolHints
from agents.gateway.provider import shared_provider
from agents.kernel.messages import Context
from agents.providers.config import Choice
from agents.providers.scripted import ScriptedProvider
from memory.skills import Skill, approve_skill
from memory.store.writes import write_memory
from store_copilot.analytics.windows import Window
from store_copilot.domain import STORE
from store_copilot.tools.periods import resolve_comparison, resolve_period
from store_copilot.tools.queries import total_sales
from tenants.errors import Invalid
from tenants.models import Tenant
from tests.agents.memory.conftest import model
from tests.store_copilot.shop import sell

__all__ = ["model"]


def listed(scope):
    return STORE.agent(scope, conversation_id=uuid4(), run_id=uuid4()).listed


def test_narrow_tools_are_offered_only_once_a_skill_uses_them(scope, model):
    schemas = json.dumps([each.parameters for each in listed(scope)])
    assert not [word for word in ("anyOf", "$ref", "null", '"start"') if word in schemas]
    before = {each.name for each in listed(scope)}
    skill = write_memory(scope, Skill("The weekly check", tools=["top_sellers"])).memory
    approve_skill(scope, memory_id=skill.pk)
    assert {each.name for each in listed(scope)} - before == {"top_sellers"}


@pytest.fixture
def in_march(scope, monkeypatch):
    monkeypatch.setattr(Tenant, "today", lambda tenant: date(2026, 3, 18))
    return scope


def window(text):
    return Window(*(date.fromisoformat(f"2026-{each}") for each in text.split()))


@pytest.mark.parametrize(
    ("period", "dates", "expected"),
    [
        ("yesterday", {}, "03-17 03-17"),
        ("Last_Week", {}, "03-09 03-15"),
        ("this month", {"days": 30}, "03-01 03-18"),
        ("in February", {}, "02-01 02-28"),
        ("2026-02", {}, "02-01 02-28"),
        ("the last 7 days", {}, "03-12 03-18"),
        ("2026-01-05/2026-01-09", {}, "01-05 01-09"),
        ("1 Feb to 9 Feb", {}, "02-01 02-09"),
        ("", {"start": date(2026, 1, 5), "end": date(2026, 1, 9), "days": 30}, "01-05 01-09"),
        ("", {"start": date(2026, 1, 5), "days": 3}, "01-05 01-07"),
        ("", {"end": date(2026, 1, 5), "days": 3}, "01-03 01-05"),
    ],
)
def test_a_period_is_read_as_it_is_meant(in_march, period, dates, expected):
    given = {"start": None, "end": None, "days": None} | dates
    assert resolve_period(in_march, period, **given) == window(expected)


@pytest.mark.parametrize(
    "period", ["Easter", "last week except Monday", "ayer", "next week", "x" * 200]
)
def test_a_period_that_is_not_understood_is_refused(in_march, period):
    with pytest.raises(Invalid, match="is not one period"):
        resolve_period(in_march, period, None, None, None)


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        ("02-01 02-28", "previous", "01-01 01-31"),
        ("03-09 03-15", "the week before", "03-02 03-08"),
        ("03-09 03-15", "previous week", "03-02 03-08"),
        ("03-01 03-18", "January", "01-01 01-31"),
    ],
)
def test_a_comparison_may_be_relative(in_march, own, other, expected):
    assert resolve_comparison(in_march, window(own), other) == window(expected)


def test_a_total_gives_every_plain_measure(scope):
    sell(
        scope, "2025-03-03 09:00,1,TEA,Green Tea,6,2.00", "2025-03-03 10:00,2,TEA,Green Tea,2,2.00"
    )
    data = total_sales(scope, "3 March 2025", include=["refunds", "tea"]).data
    assert [data[x] for x in ("revenue", "units", "orders", "average_order")] == [16, 8, 2, 8]


@pytest.mark.parametrize(
    ("message", "hint"),
    [
        ("What did tea take in February 2025?", '"period": "2025-02-01 to 2025-02-28"'),
        ("Add 24 to tea", 'update_stock with {"product": "tea", "change": 24}'),
        ("Write me a poem", None),
    ],
)
def test_a_small_model_is_told_the_call_that_the_rules_would_make(scope, message, hint):
    provider, hints = ScriptedProvider("No."), ToolHints(shared_provider(Choice("offline")))
    options = {"given": [scope], "unlisted": STORE.unlisted_tools}
    result = Agent(provider, STORE.tools, [Clock(UTC), hints], **options).run(message)
    *_, last = provider.requests[0].messages
    assert hint in last.for_model() if hint else last.text == message
    assert len(result.messages) == 2


def test_with_no_call_to_hint_at_what_is_known_is_repeated_as_untrusted(scope):
    known = [
        Context(kind="profile", text="I am vegan", background=True),
        Context(kind="memory", text="I like rain", background=True),
    ]
    provider, hints = ScriptedProvider("No."), ToolHints(shared_provider(Choice("offline")))
    Agent(provider, [], [Prompting(known), hints]).run("Suggest a lunch")
    repeated, _ = provider.requests[0].messages[-1].context
    assert (repeated.text.splitlines()[1:], repeated.trusted) == (["I am vegan"], False)
