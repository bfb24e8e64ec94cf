"""The operator's models, through the real SDKs and the meter."""

import json
import os
import threading
from decimal import Decimal

import pytest

from agents import Agent, ExtensionEvent, ProviderError, UserMessage, tool
from agents import gateway as gateway_module
from agents.gateway import gateway
from agents.kernel.provider import Plan, Request
from agents.models import ModelCall
from agents.providers.choice import default_model
from agents.providers.lineup import parse_lineup
from agents.providers.prices import parse_prices
from tenants.budgets import OverBudget, set_budget
from tenants.scope import scoped
from tests.support.model_server import ModelServer, Reply
from tests.support.turns import chat

DOWN = Reply(status=503, headers={"Retry-After": "0"})
PRICES = {
    name: dict.fromkeys(["input", "output", "cache_read", "cache_write"], rate)
    for name, rate in {"main": 10, "spare": 1, "small": 1}.items()
}


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def configure(server, settings, monkeypatch):
    def with_variables(**variables):
        for prefix in ("ANTHROPIC", "OPENAI"):
            monkeypatch.setenv(f"{prefix}_BASE_URL", server.url)
            monkeypatch.setenv(f"{prefix}_API_KEY", "loopback")
        for name, value in {"MODEL": "compatible:main", **variables}.items():
            monkeypatch.setenv(f"SYMFONIC_{name}", value)
        settings.SYMFONIC_MODEL = default_model(os.environ)
        settings.SYMFONIC_LINEUP = parse_lineup(os.environ)
        settings.SYMFONIC_PRICES = parse_prices(json.dumps(PRICES))

    gateway_module._shared.cache_clear()
    yield with_variables
    gateway_module._shared.cache_clear()


def ask(scope, **fields):
    return list(gateway(scope).stream(Request(messages=(UserMessage(text="Hello"),), **fields)))


def metered(scope, *fields):
    with scoped(scope):
        return list(ModelCall.objects.order_by("pk").values_list("model", *fields))


@pytest.mark.parametrize(
    ("fields", "model"),
    [
        ({}, "main"),
        ({"plan": Plan(tools=("stock",))}, "small-action"),
        ({"purpose": "extraction"}, "small-extraction"),
        ({"purpose": "critic"}, "small-critic"),
        ({"purpose": "summary"}, "main"),
    ],
)
def test_a_role_goes_to_its_model_and_is_metered_there(configure, server, scope, fields, model):
    configure(
        ACTION_MODEL="openai:small-action",
        EXTRACTION_MODEL="anthropic:small-extraction",
        CRITIC_MODEL="compatible:small-critic",
    )
    server.script(Reply("Hi"))
    notices = [each.name for each in ask(scope, **fields) if isinstance(each, ExtensionEvent)]
    assert [body["model"] for body in server.requests] == [model]
    assert metered(scope, "purpose") == [(model, fields.get("purpose", "turn"))]
    assert notices == ["model_routed"] * (model != "main")


def test_a_role_and_the_fallback_inherit_the_settings_that_they_leave_out(configure, server, scope):
    configure(
        MAX_TOKENS="900",
        TEMPERATURE="0.7",
        CRITIC_TEMPERATURE="0",
        FALLBACK_MODEL="compatible:spare",
        FALLBACK_MAX_TOKENS="300",
    )
    server.script(Reply("Hi"), DOWN, DOWN, DOWN, Reply("Hi"))
    ask(scope)
    ask(scope, purpose="critic")
    sent = [(body["model"], body["max_tokens"], body["temperature"]) for body in server.requests]
    assert sent == [("main", 900, 0.7), *[("main", 900, 0)] * 3, ("spare", 300, 0)]


def test_a_budget_reserves_for_the_configured_length(configure, server, scope):
    configure(MAX_TOKENS="9000")
    set_budget(scope, daily_usd=Decimal(1))
    server.script(Reply("Hi"))
    ask(scope)
    assert metered(scope, "max_tokens") == [("main", 9000)]


def test_in_an_outage_the_fallback_finishes_the_turn_at_its_own_price(configure, server, scope):
    configure(FALLBACK_MODEL="anthropic:spare")
    half = Reply("Half an ans", cut="overloaded")
    server.script(DOWN, DOWN, half, Reply(calls=[("count", {})]), Reply("There are 7."))

    @tool(effect="read")
    def count() -> int:
        """Count the mugs."""
        return 7

    result = Agent(gateway(scope), [count]).run("How many?")
    assert result.text == "There are 7."
    calls = metered(scope, "outcome", "cost_usd")
    assert [call[:2] for call in calls[:3]] == [("main", "failed")] * 3
    assert calls[3:] == [("spare", "completed", Decimal("0.00012"))] * 2
    notices = [each.payload for each in result.events if isinstance(each, ExtensionEvent)]
    assert notices == [{"model": "spare", "instead_of": "main"}] * 2


def test_a_model_that_asks_for_a_long_wait_is_not_waited_for(configure, server, scope):
    configure(FALLBACK_MODEL="openai:spare")
    server.script(Reply(status=429, headers={"Retry-After": "60"}), Reply("Hi"))
    assert ask(scope)[-1].text == "Hi"
    assert metered(scope, "outcome") == [("main", "failed"), ("spare", "completed")]


def test_a_model_that_hangs_leaves_time_for_the_fallback(configure, server, scope):
    configure(FALLBACK_MODEL="compatible:spare")
    never = threading.Event()
    server.responder = lambda body: Reply("Hi", hold=never if body["model"] == "main" else None)
    assert ask(scope, timeout=9)[-1].text == "Hi"
    assert metered(scope, "outcome") == [("main", "failed"), ("spare", "completed")]


def test_a_refused_request_is_not_taken_for_an_outage(configure, server, scope):
    configure(FALLBACK_MODEL="compatible:spare")
    server.script(Reply(status=401))
    with pytest.raises(ProviderError, match=r"main at .* rejected the API key"):
        ask(scope)
    assert metered(scope) == [("main",)]


def test_when_both_are_down_the_last_error_is_raised(configure, server, scope):
    configure(FALLBACK_MODEL="compatible:spare")
    server.responder = lambda body: DOWN
    with pytest.raises(ProviderError, match=r"spare at .* is overloaded"):
        ask(scope)
    assert metered(scope) == [("main",)] * 3 + [("spare",)] * 3


def test_a_fallback_with_no_price_cannot_get_round_a_budget(configure, server, scope):
    configure(FALLBACK_MODEL="compatible:mystery")
    set_budget(scope, daily_usd=Decimal(1))
    server.responder = lambda body: DOWN
    with pytest.raises(OverBudget, match="the price of mystery is not known"):
        ask(scope)
    assert {body["model"] for body in server.requests} == {"main"}


def test_a_worker_falls_back_as_its_variables_say(stack, api, scope):
    stack.model.responder = lambda body: Reply("Hi") if body["model"] == "loopback-2" else DOWN
    with stack.worker_with(SYMFONIC_FALLBACK_MODEL="compatible:loopback-2", SYMFONIC_TOP_K="5"):
        run = chat(api)
    assert (run["status"], run["text"]) == ("completed", "Hi")
    assert stack.model.requests[-1]["top_k"] == 5
    assert metered(scope, "outcome")[:4] == [
        *[("loopback", "failed")] * 3,
        ("loopback-2", "completed"),
    ]
