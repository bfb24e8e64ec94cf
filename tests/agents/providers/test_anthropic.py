import json
from typing import get_args

import pytest
from anthropic.types import StopReason

from agents import Agent, Context, OutputError, ProviderError, UsageEvent, UserMessage
from agents.kernel.errors import ContextExceededError
from agents.providers.anthropic import AnthropicProvider
from tests.agents.providers.wire import ask, connect, transcript
from tests.support.model_server import Reply

EPHEMERAL = {"type": "ephemeral"}


@pytest.fixture
def kind():
    return "anthropic"


def thoughts(body):
    blocks = [block for message in body["messages"] for block in message["content"]]
    return [block["thinking"] for block in blocks if block["type"] == "thinking"]


def test_the_shared_prefix_and_the_conversation_are_marked_for_the_cache(provider, server, shop):
    server.script(Reply(text="Hi"), Reply(text="Hi"))
    shop.agent(provider).run("Hello")
    shop.agent(provider, instructions="").run("Hello")
    prompted, bare = server.requests
    assert prompted["system"][-1]["cache_control"] == prompted["cache_control"] == EPHEMERAL
    assert bare["tools"][-1]["cache_control"] == EPHEMERAL


def test_a_call_that_is_made_once_does_not_pay_to_cache_its_messages(provider, server):
    server.script(Reply(text="Hi"))
    list(provider.stream(ask(purpose="extraction")))
    assert "cache_control" not in server.requests[0]


def test_input_is_known_before_a_cut(provider, server):
    server.script(Reply(text="Hi", input_tokens=900, cache_read_tokens=800, cut="broken"))
    pieces = provider.stream(ask())
    assert next(pieces) == UsageEvent(input_tokens=900, output_tokens=1, cache_read_tokens=800)
    with pytest.raises(ProviderError):
        list(pieces)


def test_every_stop_reason_in_the_sdk_is_known():
    assert set(get_args(StopReason)) == set(AnthropicProvider.stop_reasons)


@pytest.mark.parametrize(
    ("stop", "error"),
    [
        ("model_context_window_exceeded", ContextExceededError),
        ("schema_enforcement_failed", OutputError),
    ],
)
def test_a_reply_that_cannot_be_used_runs_no_tool(provider, server, shop, stop, error):
    server.script(Reply(calls=[("stock", {})], stop=stop))
    with pytest.raises(error):
        shop.agent(provider).run("Mugs?")
    assert shop.asked == []


def test_a_paused_turn_is_sent_again(provider, server):
    server.script(
        Reply(thinking="a", text="First.", stop="pause_turn"),
        Reply(thinking="b", text="Second.", stop="stop_sequence"),
        Reply(text="Bye"),
    )
    result = Agent(provider).run("Go")
    assert (result.text, result.stop_reason) == ("First.\n\nSecond.", "end_turn")
    assert transcript("anthropic", server.requests[1]) == [("user", "Go"), ("assistant", "First.")]
    Agent(provider).run("Thanks", history=result.messages)
    assert thoughts(server.requests[2]) == ["a", "b"]


def test_empty_and_redacted_thinking_goes_back_unchanged_and_in_order(provider, server):
    blocks = [
        {"type": "thinking", "thinking": "", "signature": "sealed"},
        {"type": "redacted_thinking", "data": "opaque"},
        {"type": "text", "text": ""},
        {"type": "tool_use", "id": "toolu_1", "name": "stock", "input": {"sku": "MUG"}},
    ]
    frames = [
        {"type": "content_block_start", "index": index, "content_block": block}
        for index, block in enumerate(blocks)
    ]
    frames.append({"type": "message_delta", "delta": {"stop_reason": "tool_use"}})
    server.script(Reply(frames=frames), Reply(text="Done"))
    Agent(provider).run("Go")
    assert server.requests[1]["messages"][1]["content"] == [*blocks[:2], blocks[3]]
    assert server.requests[1]["messages"][2]["content"][0]["is_error"] is True


def test_thinking_is_dropped_once_its_prompt_has_changed_and_later_thinking_is_kept(
    provider, server, shop
):
    server.script(Reply(thinking="old", text="A"), Reply(thinking="new", text="B"), Reply("C"))
    history = shop.agent(provider).run("One").messages
    changed = shop.agent(provider, instructions="Keep a café.")
    changed.run("Three", history=changed.run("Two", history=history).messages)
    assert [thoughts(body) for body in server.requests] == [[], [], ["new"]]


def test_thinking_is_dropped_once_a_memory_before_it_is_forgotten(provider, server):
    recalled = UserMessage(text="Hi", context=(Context(kind="memory", text="Likes tea"),))
    server.script(Reply(thinking="They like tea.", text="A"), Reply(text="B"))
    messages = Agent(provider).run("One", history=[recalled]).messages
    Agent(provider).run("Two", history=[UserMessage(text="Hi"), *messages[1:]])
    assert "tea" not in str(server.requests[1])


@pytest.mark.parametrize(
    ("model", "thinking"),
    [
        ("claude-sonnet-5-5", {"type": "adaptive", "display": "summarized"}),
        ("claude-haiku-4-5", None),
    ],
)
def test_thinking_is_asked_for_where_the_model_takes_it(server, model, thinking):
    server.script(Reply(text="Hi"))
    Agent(connect("anthropic", server.url, model)).run("Hello")
    assert server.requests[0].get("thinking") == thinking


def test_options_reach_the_request(server):
    server.script(Reply(text="Hi"))
    options = {"max_tokens": 64_000, "thinking": {"type": "disabled"}}
    Agent(connect("anthropic", server.url, effort="low", **options)).run("Hello")
    assert (options | {"output_config": {"effort": "low"}}).items() <= server.requests[0].items()


@pytest.mark.parametrize(
    ("marks", "texts"),
    [
        ((), ["abcde"]),
        ((2,), ["ab", "cde"]),
        ((0, 2, 2, 5), ["ab", "cde"]),
        ((1, 2, 3, 4), ["a", "b", "cde"]),
    ],
)
def test_the_steadiest_regions_are_cached_with_four_marks_at_most(server, marks, texts):
    server.script(Reply("Hello."))
    list(connect("anthropic", server.url).stream(ask(system="abcde", cache_marks=marks)))
    [body] = server.requests
    assert [block["text"] for block in body["system"]] == texts
    assert json.dumps(body).count("cache_control") == len(texts) + 1 <= 4


def test_a_schema_in_words_joins_the_last_region(server):
    server.script(Reply("{}"))
    schema = {"type": "object", "additionalProperties": True}
    request = ask(system="Fixed. Rare.", cache_marks=(7,), output_schema=schema)
    list(connect("anthropic", server.url).stream(request))
    fixed, rare = (block["text"] for block in server.requests[0]["system"])
    assert fixed == "Fixed. "
    assert rare.startswith("Rare.\n\nGive your final answer as JSON")
