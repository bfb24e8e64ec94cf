import threading

import pytest

from agents.api.openai.response import RESTART_NOTICE, may_retract_text
from agents.domains import Domain
from agents.kernel.phases import Capability, Halt
from agents.models import Status
from tenants.keys import create_key
from tenants.scope import Scope
from tests.agents.openai_api.chats import Chat, assistant, runs, text_of, user
from tests.support.model_server import Reply
from tests.support.waiting import wait_until

LONG = "The first sentence is here. The second one is too. And then comes a third, which is last."


def test_the_sdks_own_helper_assembles_a_stream_with_its_usage(client, stack):
    stack.model.script(Reply("Looking.", calls=[("missing", {})]), Reply("Found.", thinking="Hm"))
    options = {"model": "m", "messages": [user("Hi")], "stream_options": {"include_usage": True}}
    with client.chat.completions.stream(**options) as stream:
        chunks = [event.chunk for event in stream if event.type == "chunk"]
        whole = stream.get_final_completion()
    assert whole.choices[0].message.content == "Looking.\n\nFound."
    assert (whole.choices[0].finish_reason, whole.usage.total_tokens) == ("stop", 240)
    assert [len(chunk.choices) for chunk in chunks] == [1] * (len(chunks) - 1) + [0]


def test_text_comes_as_it_is_written_and_hanging_up_stops_the_turn(client, new_chat, stack, tenant):
    stack.model.script(Reply(LONG, hold=threading.Event()))
    options = {"model": "m", "user": "u1", "messages": [user("Hi")], "stream": True}
    with client.chat.completions.create(**options) as chunks:
        begun = next(text for chunk in chunks if (text := text_of([chunk])))
    assert LONG.startswith(begun)
    wait_until(lambda: runs(tenant)[0].status == Status.CANCELLED)
    chat = new_chat(user("Hi"), assistant(begun))
    assert chat.say("Shorter") == "You said Shorter."
    assert [str(run.conversation_id) for run in runs(tenant)] == [chat.conversation] * 2


def test_a_figure_that_the_checks_withdraw_is_never_streamed(make_client, make_tenant, stack):
    shop = make_tenant(domain="store")
    chat = Chat(make_client(create_key(Scope(shop.id), role="admin")), stack.model, stream=True)
    false, true = Reply("Here it is. You took £4,321 today. Well done."), Reply("I have no sales.")
    assert chat.say("How much did I take?", false, true) == "Here it is. \n\nI have no sales."
    assert chat.say("And now?", Reply("It is £8,765."), true) == "I have no sales."
    assert len(runs(shop)) == 2


def test_a_domain_whose_own_check_objects_late_is_not_streamed_early(make_tenant, use_domain):
    class Late(Capability):
        def post_model(self, turn, reply):
            return Halt("No.")

    late = Domain("late", "Late", lambda tenant: "", capabilities=lambda scope: [Late()])
    use_domain(late)
    names = ("late", "store", "assistant")
    held = [may_retract_text(Scope(make_tenant(domain=name).id)) for name in names]
    assert held == [True, False, False]


@pytest.mark.parametrize("stream", [False, True])
def test_a_reply_that_the_provider_broke_off_starts_again(new_chat, tenant, stream):
    chat = new_chat(stream=stream)
    text = chat.say("Hi", Reply("Half of it", cut="overloaded"), Reply("All of it."))
    assert text == (f"Half of it\n\n{RESTART_NOTICE}\n\nAll of it." if stream else "All of it.")
    chat.say("More")
    assert len(runs(tenant)) == 2
