import pytest

from agents import Agent, ProviderError, UsageEvent
from tests.agents.providers.wire import ask, connect
from tests.support.model_server import Reply

COMPLETED = {"type": "response.completed", "response": {"status": "completed"}}


@pytest.fixture
def kind():
    return "openai"


def message(phase, text, delta="output_text"):
    item = {"type": "message", "role": "assistant", "phase": phase, "content": []}
    return [
        {"type": "response.output_item.added", "item": item},
        {"type": f"response.{delta}.delta", "delta": text},
        {"type": "response.output_item.done", "item": item},
    ]


def test_nothing_is_stored_so_reasoning_and_phase_are_sent_back(provider, server, shop):
    server.script(Reply(thinking="Hm", text="Looking.", calls=[("stock", {})]), Reply(text="7"))
    shop.agent(provider).run("Mugs?")
    first, second = server.requests
    assert first["store"] is False
    assert first["include"] == ["reasoning.encrypted_content"]
    assert first["prompt_cache_key"] == second["prompt_cache_key"]
    assert second["input"][1]["encrypted_content"] == "sealed"
    assert second["input"][2]["phase"] == "commentary"


def test_reasoning_with_no_content_is_not_sent_back(provider, server):
    bare = {"type": "response.output_item.done", "item": {"type": "reasoning", "id": "rs_1"}}
    server.script(Reply(frames=[bare, *message("final_answer", "Hi"), COMPLETED]), Reply("Bye"))
    Agent(provider).run("Two", history=Agent(provider).run("One").messages)
    assert [item["content"] for item in server.requests[1]["input"]] == ["One", "Hi", "Two"]


def test_commentary_is_kept_apart_from_the_answer(provider, server):
    frames = [*message("commentary", "Counting."), *message("final_answer", "[7]"), COMPLETED]
    server.script(Reply(frames=frames), Reply(frames=frames))
    assert Agent(provider).run("Count").text == "Counting.\n\n[7]"
    assert Agent(provider).run("Count", output_type=list[int]).output == [7]


def test_a_refusal_keeps_its_words(provider, server):
    server.script(Reply(frames=[*message("final_answer", "I cannot.", "refusal"), COMPLETED]))
    result = Agent(provider).run("Hello")
    assert (result.stop_reason, result.text) == ("refusal", "I cannot.")


@pytest.mark.parametrize(
    ("code", "retryable"), [("rate_limit_exceeded", True), (None, True), ("invalid_prompt", False)]
)
def test_an_error_event_is_raised(provider, server, code, retryable):
    server.script(Reply(frames=[{"type": "error", "code": code, "message": "Not now."}]))
    with pytest.raises(ProviderError, match="Not now") as caught:
        list(provider.stream(ask()))
    assert caught.value.retryable is retryable


def test_a_failed_response_is_still_metered(provider, server):
    response = {"error": {"code": "server_error"}, "usage": {"input_tokens": 9, "output_tokens": 2}}
    server.script(Reply(frames=[{"type": "response.failed", "response": response}]))
    pieces = provider.stream(ask())
    assert next(pieces) == UsageEvent(input_tokens=9, output_tokens=2)
    with pytest.raises(ProviderError, match="internal error"):
        next(pieces)


def test_options_reach_the_request(server):
    server.script(Reply(text="Hi"))
    Agent(connect("openai", server.url, max_tokens=99, thinking=False, effort="low")).run("Hello")
    assert server.requests[0]["max_output_tokens"] == 99
    assert server.requests[0]["reasoning"] == {"effort": "low"}


def test_a_model_that_cannot_reason_is_not_asked_to(server):
    server.script(Reply(text="Hi"))
    Agent(connect("openai", server.url, "gpt-5.3-chat-latest")).run("Hello")
    assert not {"reasoning", "include"} & set(server.requests[0])


def test_calls_with_no_index_are_found_by_their_ids(provider, server, shop):
    items = [
        {
            "type": "function_call",
            "call_id": sku,
            "name": "stock",
            "arguments": f'{{"sku": "{sku}"}}',
        }
        for sku in ("MUG", "TEA")
    ]
    frames = [
        *({"type": "response.output_item.added", "item": item} for item in items),
        {"type": "response.function_call_arguments.delta", "item_id": "MUG", "delta": "{"},
        *({"type": "response.output_item.done", "item": item} for item in items),
    ]
    server.script(Reply(frames=[*frames, COMPLETED]), Reply(text="Seven of each."))
    shop.agent(provider).run("Mugs and tea?")
    assert shop.asked == ["MUG", "TEA"]
