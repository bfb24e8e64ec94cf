import pytest
from playwright.sync_api import expect

from tests.agents.openai_api.chats import link_in, user
from tests.browser.axe import faults_on
from tests.support.model_server import Reply


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="store")


def test_someone_with_no_account_approves_a_write_from_their_chat_client(api, stack, page):
    name = "Teapot [blue](x) <b>"
    api.post("/store/products", json={"sku": "T1", "name": name, "price": "9.50", "stock": 4})
    write = Reply(calls=[("update_stock", {"product": "T1", "change": 6})])
    stack.model.script(write, Reply("There are now **10** in stock."))
    body = {"user": "u1", "messages": [user("Add 6 teapots")]}
    answer = api.post(f"{stack.url}/v1/chat/completions", json=body).json()
    text = answer["choices"][0]["message"]["content"]
    assert r"Teapot \[blue\](x) \<b>" in text

    page.goto(link_in(text))
    expect(page.get_by_role("heading", level=2)).to_contain_text(name)
    assert faults_on(page) == []
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("There are now 10 in stock.")).to_be_visible()
    assert faults_on(page) == []
    assert api.get("/store/products/T1").json()["stock"] == 10
