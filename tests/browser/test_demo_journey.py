"""A newcomer's first minutes, against `serve --demo` with no model key."""

import json
import re
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.browser.chat import Chat
from tests.support.apart import free_port
from tests.symfonic_site.installation import Installation

pytestmark = pytest.mark.system

DUMP = """
import json
from store_copilot.models import Product, SaleLine
from tenants.models import Tenant
from tenants.scope import Scope, scoped
tenant = Tenant.objects.get(slug="demo")
with scoped(Scope(tenant.pk)):
    milk = Product.objects.get(name="Oat Milk 1L")
    sales = list(SaleLine.objects.values_list("day", "product__name", "quantity", "amount"))
    shop = {"today": tenant.today(), "sales": sales, "stock": int(milk.stock)}
    print(json.dumps({**shop, "movements": milk.movements.count()}, default=str))
"""


@pytest.fixture
def installation(tmp_path):
    with closing(Installation(tmp_path)) as installation:
        yield installation


@pytest.fixture
def chat(installation, page):
    port = free_port()
    serve = installation.manage("serve", "--demo", "--port", port).wait_for("Password:")
    chat = Chat(page, f"http://127.0.0.1:{port}")
    page.goto(chat.url)
    for label in ("Username", "Password"):
        page.get_by_label(label).fill(re.search(rf"{label}: (\S+)", serve.stdout)[1])
    chat.button("Sign in").click()
    yield chat
    page.close()
    serve.process.terminate()
    serve.finish()


def shop_in(installation):
    return json.loads(installation.manage("shell", "-v0", "-c", DUMP).finish().stdout)


def best_of_last_week(shop):
    today = date.fromisoformat(shop["today"])
    week = {str(today - timedelta(days=today.weekday() + back)) for back in range(1, 8)}
    units, revenue = Counter(), Counter()
    for day, name, quantity, amount in shop["sales"]:
        if day in week:
            units[name] += Decimal(quantity)
            revenue[name] += Decimal(amount)
    ranked = sorted(revenue, key=lambda name: (-revenue[name], -units[name]))
    return [[name, f"{units[name]:,.0f}", f"£{revenue[name]:,.2f}"] for name in ranked[:5]]


def test_a_newcomer_asks_charts_approves_and_is_remembered(installation, chat):
    page, shop = chat.page, shop_in(installation)
    expect(page.get_by_text("No language model is answering")).to_be_visible()

    table = chat.ask("what sold best last week?").locator("table")
    expect(table).to_have_count(1)
    rows = [row.locator("td").all_inner_texts() for row in table.locator("tbody tr").all()]
    assert [[name, units, money] for _, name, _, units, money in rows] == best_of_last_week(shop)

    chart = chat.ask("chart sales for the last 30 days").locator("drawn-chart")
    expect(chart.locator("svg")).to_be_visible()
    chart.press("End")
    today = sum(Decimal(amount) for day, *_, amount in shop["sales"] if day == shop["today"])
    expect(chart.get_by_role("status")).to_contain_text(f"£{today:,.2f}")

    turn = chat.ask("add 24 to Oat Milk 1L", until="paused")
    stock = [str(shop["stock"]), str(shop["stock"] + 24)]
    expect(turn.locator(".changes tbody td")).to_have_text(stock)
    assert shop_in(installation)["stock"] == shop["stock"]
    chat.button("Approve").click()
    expect(turn).to_have_attribute("data-status", "completed")
    page.reload()
    expect(turn.locator(".request .badge")).to_have_text("Approved")
    after = shop_in(installation)
    assert (after["stock"], after["movements"]) == (shop["stock"] + 24, shop["movements"] + 1)

    chat.ask("our milk supplier is Arla")
    page.get_by_role("link", name="New conversation").click()
    expect(chat.turns).to_have_count(0)
    turn = chat.ask("who is our milk supplier?")
    expect(turn.locator(".answer")).to_contain_text("Arla")
    expect(turn.locator(".recalled")).to_contain_text("our milk supplier is Arla")

    page.get_by_role("link", name="Insights").click()
    revenue = page.locator(".figures .value").first.inner_text()
    page.get_by_role("link", name="Ask about this").first.click()
    expect(chat.box).to_have_value(re.compile("What was my revenue"))
    expect(chat.ask(chat.box.input_value()).locator(".answer")).to_contain_text(revenue)


def test_a_skill_approved_in_the_admin_is_used_by_the_next_turn(chat):
    page = chat.page
    expect(chat.ask("What is running low?").locator(".tool")).to_have_count(1)

    page.get_by_role("link", name="Admin").click()
    page.get_by_role("link", name="Low stock", exact=True).click()
    expect(page.get_by_text("Anything running low?")).to_be_visible()
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("button", name="Approve", exact=True)).to_have_count(0)

    page.goto(chat.url)
    turn = chat.ask("What is running low?")
    expect(turn.locator(".tool")).to_have_count(3)
    expect(turn.locator(".answer")).to_contain_text(re.compile("low on stock.*sold best", re.S))
    expect(turn.locator("drawn-chart svg")).to_be_visible()
    expect(turn.locator(".recalled")).to_contain_text("When asked about low stock")
