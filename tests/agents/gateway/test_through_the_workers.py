import json
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from agents.gateway.ledger import balances_of
from agents.models import Run
from tenants.budgets import budget_of, set_budget
from tenants.scope import scoped
from tests.support.model_server import Reply
from tests.support.turns import model_calls, paused, writes
from tests.support.waiting import wait_until


@pytest.mark.parametrize("route", ["/chat", "/stream", "/stream/typed"])
@pytest.mark.parametrize(("limit", "by_worker"), [("0", False), ("0.006", True)])
def test_a_spent_budget_is_a_402_whoever_finds_out(api, stack, scope, route, limit, by_worker):
    set_budget(scope, daily_usd=Decimal(limit))
    response = api.post(route, json={"message": "Hello"})
    assert (response.status_code, response.json()["error"]["code"]) == (402, "budget_exceeded")
    assert ("run" in response.json()) == by_worker
    assert stack.model.requests == []


def test_a_pause_stays_open_until_there_is_money(api, stack, scope):
    route = f"/resume/{paused(api, stack)['pause']['token']}"
    set_budget(scope, daily_usd=Decimal(0))
    assert api.post(route, json={"approved": True}).status_code == 402
    assert writes(scope.tenant) == 0
    set_budget(scope, daily_usd=Decimal(1))
    stack.model.script(Reply("Done."))
    assert api.post(route, json={"approved": True}).json()["status"] == "completed"
    assert writes(scope.tenant) == 1


@pytest.fixture
def two_workers(stack):
    """Of ten threads each, so twenty turns at once need both. A full answer costs about $0.30."""
    plain, price = stack.environment, {"input": 0, "output": 73, "cache_read": 0, "cache_write": 0}
    stack.kill("turns")
    command, prices = stack.commands.pop("turns"), json.dumps({"loopback": price})
    stack.environment = plain | {"SYMFONIC_PRICES": prices, "SYMFONIC_EXTRACTION": "off"}
    for name in ("one", "two"):
        stack.commands[name] = [*command, "--concurrency=10", "--prefetch-multiplier=1"]
    try:
        stack.start()
        yield
    finally:
        stack.kill("one", "two")
        del stack.commands["one"], stack.commands["two"]
        stack.commands["turns"], stack.environment = command, plain


@pytest.mark.system
def test_twenty_calls_at_once_spend_no_more_than_the_dollar_left(api, stack, scope, two_workers):
    set_budget(scope, daily_usd=Decimal(1))
    release = threading.Event()
    # Each answer takes nine tenths of its cap.
    stack.model.responder = lambda body: Reply(
        "Here it is.", output_tokens=body["max_tokens"] * 9 // 10, hold=release
    )

    def running():
        with scoped(scope):
            return Run.objects.exclude(status="queued").count()

    with ThreadPoolExecutor(20) as pool:
        posts = [pool.submit(api.post, "/chat", json={"message": "Hello"}) for _ in range(20)]
        try:
            wait_until(lambda: running() == 20 and len(stack.model.requests) >= 4)
            caps = sorted(body["max_tokens"] for body in stack.model.requests)
        finally:
            release.set()
        statuses = [post.result().status_code for post in posts]
    assert caps == [1410, 4096, 4096, 4096]  # $0.99995 in all.
    billed = sum(body["max_tokens"] * 9 // 10 for body in stack.model.requests) * Decimal("73e-6")
    day = balances_of(scope, budget_of(scope))[1]
    assert (day.spent, day.reserved) == (billed, 0)
    assert Decimal("0.89") < billed <= 1
    assert statuses.count(200) == len(model_calls(scope.tenant)) == 20 - statuses.count(402)
