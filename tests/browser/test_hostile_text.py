from decimal import Decimal

import pytest
from playwright.sync_api import expect

from store_copilot.stock.catalogue import add_product
from tests.support.model_server import Reply

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>'
PRODUCT = f"Tea {MARKUP} **strong** | [a](/b)"


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(name="<i>Shop</i>")


def assert_only_text(chat):
    expect(chat.page.locator("main :is(img, script, iframe), .conversations img")).to_have_count(0)
    expect(chat.page.locator("a[href^='javascript'], a[href='/b'], [onerror]")).to_have_count(0)


def test_markup_in_messages_stays_text_and_loads_nothing(stack, chat):
    requested = []
    chat.page.on("request", lambda request: requested.append(request.url))
    answer = f"{MARKUP} ![logo]({stack.url}/logo.png) [go](javascript:alert(3))"
    stack.model.script(*[Reply(answer, thinking=MARKUP)] * 2)
    for turn in (chat.ask(MARKUP), chat.ask(MARKUP)):
        for part in (".said", ".thinking", ".answer"):
            expect(turn.locator(part)).to_contain_text(MARKUP)
    assert_only_text(chat)
    chat.page.reload()
    assert_only_text(chat)
    expect(chat.page.locator(".workspace")).to_contain_text("<i>Shop</i>")
    assert [url for url in requested if url.endswith(("/logo.png", "/x"))] == []


def test_markup_in_a_product_name_stays_text(stack, chat, scope):
    add_product(scope, name=PRODUCT, price=Decimal(2), sku="TEA", stock=0, reorder_level=5)
    calls = [("list_low_stock", {}), ("update_stock", {"product": PRODUCT, "change": 1})]
    stack.model.script(Reply(calls=calls))
    chat.page.reload()
    expect(chat.page.locator(".suggestions")).to_contain_text(PRODUCT)
    turn = chat.ask("Restock", until="paused")
    expect(turn.locator(".tool td").first).to_have_text(PRODUCT)
    expect(turn.locator(".request h2")).to_contain_text(PRODUCT)
    assert_only_text(chat)
    chat.page.get_by_role("link", name="Insights").click()
    expect(chat.page.get_by_role("rowheader")).to_have_text(PRODUCT)
    assert_only_text(chat)
