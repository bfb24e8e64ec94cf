from contextlib import suppress
from decimal import Decimal

import pytest

from agents.gateway import estimates, provider
from agents.gateway.ledger import REFUSING, balances_of, budget_warnings
from agents.inbox.deliveries import inbox_of
from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, UserMessage
from agents.kernel.provider import Request
from agents.providers.prices import parse_prices
from agents.runs.control import start_run
from agents.runs.conversations import find_run
from agents.worker.runner import perform_run
from tenants.budgets import OverBudget, budget_of, set_budget
from tenants.scope import scoped
from tests.agents.pages.members import Member
from tests.support.jobs import perform_due

PRICES = '{"dear": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}}'


class Counting:
    """Counts four bytes to a token, as real models roughly do."""

    name, model, stop_reason = "anthropic", "dear", "end_turn"

    def stream(self, request):
        yield UsageEvent(input_tokens=estimates.request_bytes(request) // 4, output_tokens=60)
        yield AssistantMessage(text="It was quiet.", stop_reason=self.stop_reason)


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="store")


@pytest.fixture
def model(settings, monkeypatch):
    settings.SYMFONIC_MODEL, settings.SYMFONIC_EXTRACTION = "anthropic:dear", "off"
    settings.SYMFONIC_PRICES = parse_prices(PRICES)
    monkeypatch.setattr(provider, "shared_provider", lambda choice: Counting())


def turn(scope, message):
    run = start_run(scope, message=message, wake_worker=False)
    perform_run(scope.tenant_id, run.pk)
    return find_run(scope, run.pk)


def test_a_small_budget_is_nearly_all_usable_and_admins_hear_once(model, owner, make_member):
    admin, member = Member(owner), Member(make_member(owner.tenant))
    set_budget(admin.scope, daily_usd=Decimal("0.25"))
    with suppress(OverBudget):
        for day in range(30):
            turn(member.scope, f"Tell me how day {day} went in the shop")
    spent = balances_of(admin.scope, budget_of(admin.scope))[1].spent
    assert Decimal("0.225") <= spent <= Decimal("0.25")
    assert REFUSING in admin.client.get("/admin/").text
    for kind in ("budget_notice", "reminder"):
        perform_due(kind, admin.scope)
    with scoped(admin.scope):
        [notice], others = inbox_of(admin.scope), inbox_of(member.scope).count()
    assert (REFUSING in notice.reminder.content, others) == (True, 0)
    set_budget(admin.scope, daily_usd=Decimal(5))
    assert budget_warnings(admin.scope) == []


@pytest.mark.parametrize(("limit", "told"), [("0.08", "budget is nearly"), ("9", "length limit")])
def test_an_answer_says_what_cut_it_short(model, owner, monkeypatch, limit, told):
    monkeypatch.setattr(Counting, "stop_reason", "max_tokens")
    member = Member(owner)
    set_budget(member.scope, daily_usd=Decimal(limit))
    run = turn(member.scope, "Tell me about the day")
    assert told in member.client.get(f"/chats/{run.conversation_id}").text


@pytest.mark.parametrize("text", ["語" * 100, "9481" * 75, "xkcdq" * 60, "a3F9" * 75])
def test_the_close_bound_takes_a_token_for_each_byte_of_what_is_no_word(text):
    assert estimates.max_message_tokens(Request(messages=(UserMessage(text=text),))) >= 300
