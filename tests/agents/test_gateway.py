"""The operator's models, through the real SDKs and the meter."""

import json
import os
import threading
import time
from decimal import Decimal

import pytest

from agents import Agent, ExtensionEvent, ProviderError, UserMessage, tool
from agents.gateway import provider
from agents.gateway.provider import gateway
from agents.kernel.cancellation import Stop
from agents.kernel.events import TextDeltaEvent
from agents.kernel.messages import AssistantMessage
from agents.kernel.provider import Plan, Request
from agents.models import ModelCall
from agents.providers.config import parse_lineup
from agents.providers.factory import default_model
from agents.providers.fallback import Fallback
from agents.providers.prices import parse_prices
from agents.providers.scripted import ScriptedProvider
from tenants.budgets import OverBudget, set_budget
from tenants.scope import scoped
from tests.support.files import image
from tests.support.model_server import ModelServer, Reply
from tests.support.turns import chat
from tests.support.waiting import wait_until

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

    provider.shared_provider.cache_clear()
    yield with_variables
    provider.shared_provider.cache_clear()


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


@pytest.mark.system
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


def test_a_model_that_never_begins_its_reply_is_charged_in_full_and_replaced(
    configure, server, scope
):
    configure(FALLBACK_MODEL="compatible:spare")
    set_budget(scope, daily_usd=Decimal(1))
    over = threading.Event()

    def respond(body):
        if body["model"] == "main":
            over.wait(60)
        return Reply("Hi")

    server.responder = respond
    try:
        assert ask(scope, timeout=9)[-1].text == "Hi"
    finally:
        over.set()
    first, second = metered(scope, "outcome", "cost_usd")
    assert (first[:2], second[:2]) == (("main", "failed"), ("spare", "completed"))
    assert first[2] > Decimal("0.04096")  # Its whole cap, at $10 a million.
    wait_until(lambda: not [x for x in threading.enumerate() if x.name.startswith("fallback")])


class Talker:
    """Streams for so many seconds, if it is let."""

    name = model = "talker"

    def __init__(self, seconds):
        self.seconds = seconds

    def stream(self, request):
        began = time.monotonic()
        while (spent := time.monotonic() - began) < self.seconds:
            if spent >= request.timeout or request.stop.asked:
                raise ProviderError("It was cut.", retryable=True)
            yield TextDeltaEvent(text="on ")
            time.sleep(0.02)
        yield AssistantMessage(text="All of it.")


def test_a_model_that_is_still_streaming_is_left_to_finish():
    request = Request(messages=(UserMessage(text="Hello"),), timeout=12)
    pieces = list(Fallback(Talker(8.5), ScriptedProvider("Spare.")).stream(request))
    assert pieces[-1].text == "All of it."


def test_the_fallback_is_not_called_once_the_time_is_gone():
    request, spare = Request(messages=(UserMessage(text="Hi"),), timeout=3), ScriptedProvider("Hi")
    with pytest.raises(ProviderError, match="It was cut"):
        list(Fallback(Talker(60), spare).stream(request))
    assert spare.requests == []


def test_a_stop_reaches_the_first_model_and_asks_no_other(configure, server, scope):
    configure(FALLBACK_MODEL="compatible:spare")
    server.script(Reply("Hi there", hold=threading.Event()))
    stop = Stop()
    threading.Thread(target=lambda: (server.holding.wait(60), stop.ask())).start()
    with pytest.raises(ProviderError):
        ask(scope, stop=stop)
    assert metered(scope, "outcome") == [("main", "stopped")]


def test_a_file_that_a_server_refuses_fails_only_its_own_turn(stack, api):
    refusal = Reply(status=400)
    stack.model.responder = lambda body: refusal if "image_url" in str(body) else Reply("Hi")
    files = {"attachments": ("shelf.png", image())}
    same = {"conversation_id": chat(api)["conversation_id"]}
    failed = api.post("/chat", data={"message": "What is this?", **same}, files=files)
    assert "provider_error" in failed.text
    run = chat(api, "Never mind. Hello.", **same)
    assert (run["status"], run["text"]) == ("completed", "Hi")
    *_, refused, taken = map(str, stack.model.requests)
    assert "image_url" in refused
    assert 'you_cannot_see" trust="untrusted">shelf.png' in taken
