import pytest
from playwright.sync_api import expect

from tests.store_copilot.shop import sell
from tests.support.model_server import Reply

MARCH = {"start": "2025-03-01", "end": "2025-03-31"}


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="store")


def test_a_false_figure_is_never_shown_and_a_true_one_opens_its_source(chat, stack, scope):
    sell(scope, "2025-03-03 09:00,1,TEA,Green Tea,6,2.25")
    stack.model.script(
        Reply(calls=[("revenue_summary", MARCH)]),
        Reply("3 March took **£13.50**. That is 66 units."),
        Reply("That is 67 units."),
    )
    turn = chat.ask("How was 3 March?")
    expect(turn).to_contain_text("here is the result itself")
    expect(turn).to_contain_text("That is 6 units")
    expect(turn).not_to_contain_text("66 units")
    chat.page.reload()
    figure = turn.get_by_role("link", name="£13.50")
    expect(figure).to_have_attribute("title", "From revenue summary: revenue")
    figure.press("Enter")
    expect(turn.locator("details.tool")).to_have_attribute("open", "")


def test_a_question_is_answered_with_one_of_its_options(chat, stack):
    asking = {"question": "Which milk?", "options": ["Oat", '"><b>Whole</b>']}
    stack.model.script(Reply(calls=[("ask_user", asking)]), Reply("Very well."))
    turn = chat.ask("Milk, please", until="paused")
    chat.button('"><b>Whole</b>').click()
    expect(turn).to_contain_text("Very well.")
    assert stack.model.requests[-1]["messages"][-1]["content"] == '"><b>Whole</b>'
