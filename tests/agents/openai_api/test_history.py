"""A client sends its whole history with each message, and never a conversation's id."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.api.openai import exchanges
from agents.api.openai.request import ChatRequest, Pair
from agents.runs.control import cancel_run
from tests.agents.openai_api.chats import assistant, remembered, runs, user
from tests.support.model_server import Reply


def texts(chat):
    return [each["content"] for each in chat.messages[:-1]]


@pytest.fixture
def chat(new_chat):
    chat = new_chat()
    for word in ("apple", "birch", "cedar"):
        chat.say(word)
    return chat


@pytest.mark.parametrize("stream", [False, True])
def test_a_resent_history_goes_on_in_one_conversation_and_is_kept_once(new_chat, tenant, stream):
    chat = new_chat(stream=stream)
    chat.say("apple", Reply("Let me see.", calls=[("missing", {})]), Reply("A fruit.\n"))
    chat.messages[-1]["content"] = chat.messages[-1]["content"].strip()
    chat.say("birch")
    chat.say("cedar")
    assert [str(run.conversation_id) for run in runs(tenant)] == [chat.conversation] * 3
    assert remembered(tenant) == ["apple", "birch", "cedar"]
    assert chat.shown()[-4:] == ["A fruit.", "birch", "You said birch.", "cedar"]


def test_a_regenerated_reply_takes_the_old_ones_place_and_either_can_go_on(chat, new_chat, tenant):
    old = new_chat(*chat.messages)
    del chat.messages[-2:]
    chat.say("cedar", Reply("A tree."))
    assert chat.shown() == texts(chat)
    assert remembered(tenant) == ["apple", "birch", "cedar"]
    for each in (chat, old, chat):
        each.say("more")
        assert each.shown() == texts(each)
    assert len({run.conversation_id for run in runs(tenant)}) == 1
    assert len(runs(tenant)) == 7


def test_the_model_is_not_shown_what_an_edit_cut_off(chat, tenant):
    first = chat.conversation
    del chat.messages[2:]
    chat.say("beech")
    chat.say("daisy")
    assert chat.shown() == ["apple", "You said apple.", "beech", "You said beech.", "daisy"]
    assert (chat.conversation, len(runs(tenant))) == (first, 5)


@pytest.mark.parametrize("place", [0, 3])
def test_a_message_edited_in_place_is_read_as_edited_and_remembered_once(chat, tenant, place):
    first = chat.conversation
    chat.messages[place]["content"] = "Edited."
    chat.say("daisy")
    count = len(runs(tenant))
    chat.say("elder")
    assert chat.shown() == texts(chat)
    assert (chat.conversation, len(runs(tenant))) == (first, count + 1)
    assert remembered(tenant) == ["apple", "birch", "cedar", "daisy", "elder"]


def test_a_trimmed_window_goes_on_with_all_that_came_before(chat, new_chat, tenant):
    for kept in (lambda x: x[-4:], lambda x: x[-3:], lambda x: x[-1:], lambda x: x[:2] + x[-2:]):
        window = new_chat(*kept(chat.messages))
        window.say(f"word {len(chat.messages)}")
        chat.messages += window.messages[-2:]
        assert (window.conversation, window.shown()) == (chat.conversation, texts(chat))
    assert len(runs(tenant)) == 7


def test_history_from_elsewhere_is_read_and_kept_once_but_not_learned(new_chat, tenant, stack):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    chat = new_chat(
        assistant("Welcome."),
        user("My password is hunter2-xyzzy\x00"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "Ran."},
        assistant("Noted."),
        user("x" * 40_000),
    )
    chat.say("apple")
    chat.messages += [user("Asked of another model"), assistant("Its answer.")]
    chat.say("birch")
    chat.say("cedar")
    assert chat.shown()[1] == "Noted."
    assert chat.shown()[-5:] == texts(chat)[-5:]
    assert "hunter2" not in str(stack.model.requests)
    assert [str(run.conversation_id) for run in runs(tenant)] == [chat.conversation] * 6
    assert remembered(tenant) == ["apple", "birch", "cedar"]


def test_a_clients_greeting_reaches_the_model(new_chat, stack):
    new_chat(assistant("Which size would you like?")).say("Large")
    assert "Which size would you like?" in stack.model.requests[-1]["messages"][-1]["content"]


def test_chats_and_people_that_begin_alike_stay_apart(new_chat, tenant):
    header = {"X-OpenWebUI-User-Id": "u3"}
    chats = [new_chat(), new_chat(), new_chat(user="u2"), new_chat(user=None, extra_headers=header)]
    for chat in chats:
        chat.say("Hi")
    for word in ("apple", "birch"):
        for place, chat in enumerate(chats):
            chat.say(f"{word} {'abcd'[place]}")
            assert chat.shown() == texts(chat)
    assert len({chat.conversation for chat in chats}) == 4
    assert len(runs(tenant)) == 12


def test_a_person_is_remembered_in_their_next_chat_and_in_nobody_elses(new_chat, stack):
    new_chat().say("My favourite tree is the rowan", Reply("Good."))
    for name, recalled in (("u1", True), ("u2", False)):
        new_chat(user=name).say("What is my favourite tree?")
        assert ("rowan" in str(stack.model.requests[-1])) is recalled


def test_resending_a_deleted_conversation_brings_back_no_memory(chat, api, tenant):
    assert api.delete(f"/chats/{chat.conversation}").status_code == 204
    chat.say("daisy")
    assert remembered(tenant) == ["daisy"]


def test_two_questions_on_one_history_at_once_are_both_answered(new_chat, stack):
    examples = (user("hot"), assistant("cold"))
    slow, quick, hold = new_chat(*examples), new_chat(*examples), threading.Event()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(slow.say, "up", Reply("It is down.", hold=hold))
        assert stack.model.holding.wait(120)
        assert quick.say("left", Reply("right")) == "right"
        assert quick.shown() == ["hot", "cold", "left"]
        hold.set()
        assert waiting.result() == "It is down."


def test_a_program_that_always_sends_the_same_examples_fills_no_conversation_without_end(
    scope, monkeypatch
):
    monkeypatch.setattr(exchanges, "MAX_BRANCHES", 2)
    conversations = []
    for word in ("up", "left", "in", "wet", "old"):
        run = exchanges.start_exchange(
            scope, ChatRequest("", "", (Pair("hot", "cold"),), word, ())
        ).run
        cancel_run(scope, run_id=run.pk)
        conversations.append(run.conversation_id)
    assert [conversations.index(each) for each in conversations] == [0, 0, 2, 2, 4]
