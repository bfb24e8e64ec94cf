from playwright.sync_api import expect

from agents.models import Evaluation, Rating
from tenants.keys import create_key
from tenants.scope import Scope
from tests.store_copilot.shop import rows
from tests.support.model_server import Reply
from tests.support.turns import chat as ask
from tests.support.waiting import wait_until


def test_an_owner_connects_a_model_and_only_their_next_turn_uses_it(chat, page, stack, make_tenant):
    stack.model.responder = lambda body: Reply(f"This is {body['model']}.")
    stack.model.script(Reply(calls=[("get_stock", {})]), Reply("OK", input_tokens=6020))
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Model").click()
    page.get_by_label("Provider").select_option("compatible")
    page.get_by_label("Model name").fill("ours")
    page.get_by_label("API key").fill("our-own-key")
    chat.button("Test and connect").click()
    expect(page.get_by_text("ours answers, and it calls tools.")).to_be_visible()
    assert "our-own-key" not in page.content()

    page.get_by_role("link", name="Start a chat").click()
    expect(chat.ask("Who are you?")).to_contain_text("This is ours.")
    assert stack.model.headers[-1]["authorization"] == "Bearer our-own-key"
    with stack.client(create_key(Scope(make_tenant().pk), role="admin")) as other:
        assert ask(other, "Who are you?")["text"] == "This is loopback."
    assert stack.model.headers[-1]["authorization"] == "Bearer loopback"


def test_a_poor_answer_is_rated_with_a_comment_and_an_admin_reads_it(chat, page, stack, scope):
    stack.model.responder = lambda body: Reply("No idea.")
    chat.ask("When do we open?")
    turn = chat.ask("And on Sundays?")
    turn.get_by_role("button", name="Poor answer").click()
    page.get_by_label("What was wrong?").fill("We are shut.")
    page.keyboard.press("Enter")
    expect(turn).to_contain_text("Thank you.")
    assert [(each.value, each.comment) for each in rows(scope, Rating)] == [
        ("down", "We are shut.")
    ]
    page.reload()
    expect(page.get_by_role("button", name="Poor answer", pressed=True)).to_have_count(1)

    page.get_by_role("link", name="Admin").click()
    page.get_by_role("link", name="Ratings").click()
    page.get_by_role("link", name="When do we open?").click()
    page.get_by_label("The answer must have").fill("shut")
    chat.button("Save the case").click()
    chat.button("Start").click()
    wait_until(lambda: rows(scope, Evaluation)[0].status == "completed")
    page.get_by_role("link", name="Refresh").or_(page.get_by_text("Completed")).click()
    expect(page.get_by_text("Turn 2: The answer should have “shut”.")).to_be_visible()
