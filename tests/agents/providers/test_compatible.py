"""The dialects of Chat Completions."""

import pytest

from agents import Agent, ProviderError, UsageEvent
from agents.providers.compatible import CompatibleProvider
from tests.agents.providers.wire import ask, connect, transcript
from tests.support.model_server import Reply
from tests.support.model_wire import chunk

MUG, TEA = '{"sku": "MUG"}', '{"sku": "TEA"}'


@pytest.fixture
def kind():
    return "compatible"


def part(arguments, name="stock", **fields):
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


DIALECTS = {
    "no ids": [part(MUG, index=0), part(TEA, index=1)],
    "one id": [part(MUG, index=0, id="call_0"), part(TEA, index=1, id="call_0")],
    "one index": [part(MUG, index=0, id="a"), part(TEA, index=0, id="b")],
    "no index and no id": [part(MUG[:5]), part(MUG[5:], None), part(TEA)],
    "objects": [part({"sku": "MUG"}, index=0), part({"sku": "TEA"}, index=1)],
    "interleaved": [
        part(MUG[:5], index=0, id="a"),
        part(TEA[:5], index=1, id="b"),
        part(MUG[5:], None, index=0),
        part(TEA[5:], None, index=1),
    ],
    "the name in every part": [
        part(MUG[:5], index=0, id="a"),
        part(MUG[5:], index=0, id="a"),
        part("", index=0, id="a"),
        part(TEA, index=1, id="b"),
    ],
    "a new id in every part": [
        part(MUG[:5], index=0, id="a"),
        part(MUG[5:], None, index=0, id="b"),
        part(TEA, index=1, id="c"),
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_calls_are_told_apart_and_get_ids_of_their_own(provider, server, shop, dialect):
    reply = Reply(frames=[*DIALECTS[dialect], chunk(finish_reason="stop")])
    server.script(reply, reply, Reply(text="Done"))
    result = shop.agent(provider).run("Count twice")
    assert shop.asked == ["MUG", "TEA", "MUG", "TEA"]
    assert len({event.tool_call_id for event in result.events if event.type == "tool_result"}) == 4
    assert len(transcript("compatible", server.requests[2])) == 9


def test_a_server_gets_back_its_own_ids_signatures_and_reasoning_field(provider, server, shop):
    extra = {"google": {"thought_signature": "sealed"}}
    call = part(MUG, index=0, id="functions.stock:0", extra_content=extra)
    server.script(Reply(frames=[chunk(reasoning="Hm"), call, chunk("tool_calls")]), Reply("7"))
    shop.agent(provider).run("Mugs?")
    *_, reply, result = server.requests[1]["messages"]
    assert reply["reasoning"] == "Hm"
    assert reply["tool_calls"][0]["extra_content"] == extra
    assert reply["tool_calls"][0]["id"] == result["tool_call_id"] == "functions.stock:0"


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 30, "prompt_cache_hit_tokens": 60},
        {"completion_tokens": 30, "cached_tokens": 60, "prompt_tokens_details": None},
        {"completion_tokens": 5, "total_tokens": 130, "cached_tokens": 60},
    ],
)
def test_usage_is_read_in_each_dialect(provider, server, usage):
    last = chunk("stop", content="Hi") | {"usage": usage | {"prompt_tokens": 100}}
    server.script(Reply(frames=[last]))
    expected = UsageEvent(input_tokens=100, output_tokens=30, cache_read_tokens=60)
    assert Agent(provider).run("Hello").usage == expected
    assert server.requests[0]["stream_options"] == {"include_usage": True}


def test_a_server_that_counts_nothing_is_not_reported_as_counting_zero(provider, server):
    server.script(Reply(frames=[chunk("stop", content="Hi")]))
    assert not [piece for piece in provider.stream(ask()) if isinstance(piece, UsageEvent)]


@pytest.mark.parametrize(
    ("frame", "retryable"),
    [
        (chunk("insufficient_system_resource"), True),
        ({"error": {"code": 502, "message": "Upstream failed"}}, True),
        ({"error": {"code": 400, "message": "Bad template"}}, False),
        ({"error": "The runner stopped"}, True),
    ],
)
def test_an_error_in_the_stream_is_raised(provider, server, frame, retryable):
    server.script(Reply(frames=[chunk(content="Hi"), frame]))
    with pytest.raises(ProviderError) as caught:
        list(provider.stream(ask()))
    assert caught.value.retryable is retryable


def test_deepseek_is_given_the_schema_in_words(server):
    server.script(Reply(text='{"mugs": 7}'))
    Agent(connect("compatible", server.url, preset="deepseek")).run("Go", output_type=dict)
    assert server.requests[0]["response_format"] == {"type": "json_object"}
    assert "schema" in server.requests[0]["messages"][0]["content"]


def test_a_server_named_in_code_gets_no_key_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    server.script(Reply(text="Hi"))
    Agent(CompatibleProvider("m", base_url=server.url, max_tokens=99, effort="low")).run("Hello")
    assert "for-openai-alone" not in str(server.headers)
    assert {"max_tokens": 99, "reasoning_effort": "low"}.items() <= server.requests[0].items()


def test_a_known_service_is_priced_by_its_address():
    assert CompatibleProvider("m", base_url="https://api.groq.com/openai/v1").name == "groq"
    assert CompatibleProvider("m", base_url="http://localhost:8080/v1").name == "compatible"


def test_one_model_behind_two_protocols_does_not_mix_their_blocks(provider, server, shop):
    provider.name = "openai"
    server.script(Reply(calls=[("stock", {})]), Reply(text="7"), Reply(text="Bye"))
    history = shop.agent(provider).run("Mugs?").messages
    shop.agent(connect("openai", server.url)).run("Thanks", history=history)
    assert transcript("openai", server.requests[2])[1] == ("call", "stock", {})
