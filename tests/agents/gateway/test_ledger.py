from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from agents.gateway import meter
from agents.gateway.ledger import balances_of, budget_warnings
from agents.gateway.provider import gateway
from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, UserMessage
from agents.kernel.provider import Request
from agents.models import ModelCall
from agents.providers.anthropic import AnthropicProvider
from agents.providers.compatible import CompatibleProvider
from agents.providers.openai import OpenAIProvider
from agents.providers.scripted import ScriptedProvider
from memory.index.embedding import configured_embedder
from tenants.budgets import OverBudget, budget_of, periods_at, set_budget
from tenants.scope import scoped
from tests.memory.embedding_server import embedding_server
from tests.support.jobs import perform_now
from tests.support.model_server import Reply
from tests.support.turns import model_calls

pytestmark = pytest.mark.usefixtures("priced")


def ask(scope, provider=None, text="Hello", **fields):
    request = Request(messages=(UserMessage(text=text),), **fields)
    return gateway(scope, provider or ScriptedProvider("Hi there")).stream(request)


def today(scope):
    return balances_of(scope, budget_of(scope))[1]


@pytest.mark.parametrize(
    ("kind", "path", "field"),
    [
        (AnthropicProvider, "", "max_tokens"),
        (OpenAIProvider, "/v1", "max_output_tokens"),
        (CompatibleProvider, "/v1", "max_tokens"),
    ],
)
def test_the_cap_that_a_small_budget_pays_for_is_sent(scope, server, kind, path, field):
    set_budget(scope, daily_usd=Decimal("0.01"))
    server.script(Reply("Hi"))
    list(ask(scope, kind("narrow", api_key="key", base_url=server.url + path)))
    # 135 tokens of input at most, at $2.50 a million, leave $0.0096625.
    assert server.requests[0][field] == 966
    assert (today(scope).spent, today(scope).reserved) == (Decimal("0.0004"), 0)


def test_input_is_reserved_at_a_token_for_each_byte(scope):
    set_budget(scope, daily_usd=Decimal(1))
    pieces = ask(scope, text="語" * 10_000)
    next(pieces)
    assert today(scope).reserved == (30_130 * Decimal("2.5") + 4096 * 10) / 1_000_000
    pieces.close()
    assert today(scope).reserved == 0


@pytest.mark.parametrize(("counted", "charged"), [(0, 135), (20, 20)])
def test_a_count_of_zero_is_no_count(scope, counted, charged):
    class Uncounting(ScriptedProvider):
        def stream(self, request):
            for piece in super().stream(request):
                yield UsageEvent(input_tokens=counted) if isinstance(piece, UsageEvent) else piece

    set_budget(scope, daily_usd=Decimal(1))
    list(ask(scope, Uncounting("Hi there")))
    [call] = model_calls(scope.tenant)
    assert (call.input_tokens, call.output_tokens, call.estimated) == (charged, 8, True)
    assert today(scope).spent == Decimal(charged * 2 + 8 * 10) / 1_000_000


def test_the_tighter_limit_refuses_and_no_call_is_made(scope):
    set_budget(scope, daily_usd=Decimal(5), monthly_usd=Decimal("0.001"))
    provider = ScriptedProvider("Hi")
    with pytest.raises(OverBudget, match=r"monthly budget of \$0.001 has \$0.001 left"):
        list(ask(scope, provider))
    assert provider.requests == model_calls(scope.tenant) == []


def test_an_unknown_price_is_refused_only_under_a_budget(scope, server):
    provider = CompatibleProvider("mystery", base_url=f"{server.url}/v1")
    server.script(Reply("Hi"))
    list(ask(scope, provider))
    assert "max_tokens" not in server.requests[0]
    set_budget(scope, daily_usd=Decimal(100))
    with pytest.raises(OverBudget, match=r'SYMFONIC_PRICES=."mystery"') as refusal:
        list(ask(scope, provider))
    assert refusal.value.code == "price_unknown"


def test_the_offline_provider_works_on_a_budget_of_nothing(scope):
    set_budget(scope, daily_usd=Decimal(0))
    *_, reply = gateway(scope).stream(Request(messages=(UserMessage(text="Hello"),)))
    assert reply.text


def test_a_call_whose_process_died_is_charged_its_reservation(scope):
    set_budget(scope, daily_usd=Decimal(1))
    dead, alive = ask(scope), ask(scope)
    next(dead), next(alive)
    first, second = model_calls(scope.tenant)
    with scoped(scope):
        ModelCall.objects.filter(pk=first.pk).update(deadline=timezone.now() - timedelta(hours=1))
    perform_now("lost_calls", scope)
    assert [call.outcome for call in model_calls(scope.tenant)] == ["lost", "started"]
    assert (today(scope).spent, today(scope).reserved) == (first.reserved_usd, second.reserved_usd)
    dead.close(), alive.close()


def test_a_turn_waits_for_a_reservation_to_be_released(scope, monkeypatch):
    set_budget(scope, daily_usd=Decimal("0.01"))
    first = ask(scope)
    next(first)
    with pytest.raises(OverBudget):
        list(ask(scope, purpose="extraction"))
    monkeypatch.setattr("agents.kernel.cancellation.Stop.wait", lambda stop, seconds: list(first))
    monkeypatch.setattr(meter, "MAX_WAIT_SECONDS", 100)
    assert list(ask(scope))[-1].text == "Hi there"


def test_a_structure_that_the_budget_cut_short_is_a_refusal(scope):
    set_budget(scope, daily_usd=Decimal("0.02"))
    provider = ScriptedProvider(AssistantMessage(text='{"a', stop_reason="max_tokens"))
    with pytest.raises(OverBudget, match="cut the reply short"):
        list(ask(scope, provider, output_schema={"type": "object"}))


def test_the_warning_is_logged_once(scope, caplog):
    list(ask(scope, text="word " * 20_000))
    set_budget(scope, daily_usd=Decimal("0.06"))
    list(ask(scope)), list(ask(scope))
    assert budget_warnings(scope) == ["83% of the daily budget of $0.06 is spent."]
    assert caplog.text.count("of the daily budget") == 1


def test_periods_follow_the_clocks_of_the_tenant(tenant):
    month, day = periods_at(datetime(2026, 10, 24, 23, 30, tzinfo=UTC), tenant, None)
    assert (day.start, day.end - day.start) == (
        datetime(2026, 10, 24, 23, tzinfo=UTC),
        timedelta(hours=25),
    )
    assert month.start == datetime(2026, 9, 30, 23, tzinfo=UTC)


def test_an_embedding_is_charged_even_if_its_caller_rolls_back(scope, settings):
    def embed_and_fail():
        with scoped(scope):
            configured_embedder(scope).embed(["Milk", "Tea"])
            raise RuntimeError

    with embedding_server(settings) as server:
        set_budget(scope, daily_usd=Decimal(1))
        with pytest.raises(RuntimeError):
            embed_and_fail()
        [call] = model_calls(scope.tenant)
        assert (call.purpose, call.cost_usd) == ("embedding", Decimal("0.000004"))
        set_budget(scope, daily_usd=Decimal(0))
        with pytest.raises(OverBudget):
            configured_embedder(scope).embed(["Milk"])
        assert len(server.requests) == 1
