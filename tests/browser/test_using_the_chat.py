import threading
from uuid import uuid4

from playwright.sync_api import expect

from agents.pages.chat import TURNS_SHOWN
from agents.runs import transitions
from tests.agents.pages.members import pausing
from tests.browser.chat import Chat
from tests.support.model_server import Reply
from tests.support.probe import Gate


def test_only_a_plain_enter_sends(stack, chat, member):
    stack.model.script(Reply("Two lines."))
    chat.open(member.past_run())
    chat.page.keyboard.type("one")
    chat.page.keyboard.press("Shift+Enter")
    chat.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    chat.page.keyboard.type("two")
    chat.page.keyboard.press("Enter")
    expect(chat.turns.nth(1)).to_contain_text("Two lines.")
    assert chat.turns.nth(1).locator(".said p").inner_text() == "one\ntwo"
    expect(chat.box).to_have_value("")


def test_a_refused_message_stays_in_the_box_with_the_reason(stack, chat):
    chat.send("x" * 32_001)
    expect(chat.refusal).to_have_text("The message has 32,001 characters. The limit is 32,000.")
    hold = threading.Event()
    stack.model.script(Reply("A slow answer.", hold=hold))
    expect(chat.ask("First", until="running")).to_contain_text("A slow")
    chat.send("Second")
    expect(chat.refusal).to_contain_text("An answer is still on its way")
    expect(chat.box).to_have_value("Second")
    hold.set()
    expect(chat.turns).to_have_attribute("data-status", "completed")


def test_a_tool_card_runs_and_then_holds_its_result(stack, chat):
    gate = Gate(uuid4().hex)
    stack.model.script(Reply(calls=[("slow_read", {"gate": gate.name})]), Reply("Finished."))
    card = chat.ask("Read", until="running").locator(".tool")
    expect(card.locator("summary")).to_contain_text(gate.name)
    expect(card).to_contain_text("Running")
    card.locator("summary").click()
    gate.open()
    expect(card.get_by_text("It was read.")).to_be_visible()
    expect(card).to_contain_text("Done")
    expect(chat.turns).to_contain_text("Finished.")


def test_a_decision_in_one_tab_shows_in_the_other(stack, chat):
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 24})]), Reply("Left alone."))
    turn = chat.ask("Write", until="paused")
    other = Chat(chat.page.context.new_page(), stack.url)
    other.page.goto(chat.page.url)
    other.button("Decline").press("Enter")
    expect(turn).to_contain_text("Left alone.")
    expect(turn.locator(".request .badge")).to_have_text("Declined")
    expect(chat.button("Approve")).to_have_count(0)


def test_a_question_is_answered_in_its_own_box(stack, chat, member):
    stack.model.script(Reply("Large it is."))
    chat.open(member.past_run(events=pausing("question", "Which size?"), then=transitions.pause))
    chat.page.get_by_label("Your answer").fill("The large one")
    chat.page.keyboard.press("Enter")
    expect(chat.turns).to_contain_text("Large it is.")
    expect(chat.turns.locator(".request")).to_contain_text("The large one")


def test_conversations_are_deleted_from_the_menu_on_a_phone(chat, member):
    chat.page.set_viewport_size({"width": 390, "height": 800})
    chat.page.on("dialog", lambda dialog: dialog.accept())
    member.past_run("Older")
    chat.open(member.past_run("Open now"))
    chat.button("Menu").click()
    chat.button("Delete “Older”").click()
    expect(chat.page.locator(".conversations a span")).to_have_text(["Open now"])
    chat.button("Delete “Open now”").click()
    expect(chat.page).to_have_url(f"{chat.url}/")
    expect(chat.page.locator(".conversations a")).to_have_count(0)


def test_signing_out_in_another_tab_is_said_and_keeps_what_was_typed(stack, chat):
    stack.model.script(Reply("One."), Reply("Two."))
    chat.ask("First")
    chat.ask("Second")
    other = Chat(chat.page.context.new_page(), stack.url)
    other.page.goto(stack.url)
    other.button("Sign out").click()
    expect(chat.page.locator("#connection")).to_contain_text("no longer signed in")
    chat.send("Third")
    expect(chat.refusal).to_contain_text("no longer signed in")
    expect(chat.box).to_have_value("Third")
    assert len(stack.model.requests) == 2


def test_earlier_turns_go_in_above_the_readers_place_and_the_chat_goes_on(stack, chat, member):
    first = member.past_run("Turn 0.")
    for number in range(1, TURNS_SHOWN + 10):
        member.past_run(f"Turn {number}.", within=first.conversation_id)
    chat.open(first)
    expect(chat.turns.last).to_be_in_viewport()
    chat.button("Show earlier messages").press("Enter")
    expect(chat.turns).to_have_count(TURNS_SHOWN + 10)
    expect(chat.turns.nth(10)).to_be_focused()
    expect(chat.turns.nth(10)).to_be_in_viewport()
    expect(chat.button("Show earlier messages")).to_have_count(0)
    expect(chat.turns.first).to_contain_text("Turn 0.")
    stack.model.script(Reply("Still here."))
    expect(chat.ask("One more")).to_contain_text("Still here.")
