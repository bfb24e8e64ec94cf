import threading

import pytest
from playwright.sync_api import expect

from agents.models import ModelCall
from tenants.scope import scoped
from tests.support.model_server import Reply

ANSWER = " ".join(f"word{number}" for number in range(100, 300))
FIRST_HALF = ANSWER[: len(ANSWER) // 2].strip()
TALL = "\n\n".join(f"Line {number}" for number in range(100, 300))


def held(stack, text, **fields):
    hold = threading.Event()
    stack.model.script(Reply(text, hold=hold, **fields))
    return hold


def test_a_reload_in_mid_answer_shows_it_once_for_one_model_call(stack, chat, scope):
    hold = held(stack, ANSWER)
    answer = chat.ask("Count", until="running").locator(".answer")
    expect(answer).to_have_text(FIRST_HALF)
    chat.page.reload()
    expect(answer).to_have_text(FIRST_HALF)
    hold.set()
    expect(chat.turns).to_have_attribute("data-status", "completed")
    expect(answer).to_have_text(ANSWER)
    assert len(stack.model.requests) == 1
    with scoped(scope):
        assert ModelCall.objects.filter(purpose="turn").count() == 1


def test_stop_ends_the_answer_and_the_conversation_goes_on(stack, chat):
    held(stack, ANSWER)
    turn = chat.ask("Count", until="running")
    expect(turn).to_contain_text("word150")
    chat.button("Stop").click()
    expect(turn).to_contain_text("Stopped before the answer was finished.")
    expect(chat.button("Stop")).to_be_hidden()
    stack.model.script(Reply("Hello again."))
    expect(chat.ask("Hello")).to_contain_text("Hello again.")


@pytest.mark.system
def test_the_page_catches_up_after_a_server_restart(stack, chat, member, faults):
    hold = held(stack, ANSWER)
    turn = chat.ask("Count", until="running")
    expect(turn.locator(".answer")).to_have_text(FIRST_HALF)
    stack.kill("web")
    expect(chat.page.get_by_text("The connection is lost")).to_be_visible()
    chat.send("Are you there?")
    expect(chat.refusal).to_contain_text("Not sent")
    hold.set()
    member.wait_for(turn.get_attribute("data-run"))
    stack.start()
    expect(turn.locator(".answer")).to_have_text(ANSWER)
    expect(chat.page.get_by_text("The connection is lost")).to_be_hidden()
    stack.model.script(Reply("Yes."))
    chat.box.press("Enter")
    expect(chat.turns.nth(1)).to_contain_text("Are you there?")
    expect(chat.turns.nth(1)).to_have_attribute("data-status", "completed")
    faults[:] = [fault for fault in faults if "net::ERR_CONNECTION" not in fault]


def test_the_view_follows_only_a_reader_who_is_at_the_end(stack, chat):
    hold, scroller = held(stack, TALL), chat.page.locator("#scroller")
    turn = chat.ask("Count", until="running")
    expect(turn.get_by_text("Line 199")).to_be_in_viewport()
    scroller.evaluate("box => box.scrollTo(0, 100)")
    hold.set()
    expect(turn).to_have_attribute("data-status", "completed")
    expect(chat.button("Go to the latest message")).to_be_visible()
    assert scroller.evaluate("box => box.scrollTop") == 100
    chat.button("Go to the latest message").click()
    expect(turn.get_by_text("Line 299")).to_be_in_viewport()


def test_thinking_is_folded_and_stays_open_once_opened(stack, chat):
    hold = held(stack, ANSWER, thinking="Start at one hundred.")
    turn = chat.ask("Count", until="running")
    expect(turn).to_contain_text("word150")
    expect(turn.get_by_text("Start at one hundred.")).to_be_hidden()
    turn.get_by_text("Thinking").click()
    hold.set()
    expect(turn).to_have_attribute("data-status", "completed")
    expect(turn.get_by_text("Start at one hundred.")).to_be_visible()
