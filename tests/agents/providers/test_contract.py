"""What holds for every provider, through its real SDK."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel, TypeAdapter

from agents import Agent, AssistantMessage, Context, OutputError, UsageEvent, UserMessage
from agents.kernel.messages import Message, ToolCall, ToolMessage
from tests.agents.providers.wire import KEY, PROVIDERS, ask, connect, transcript
from tests.support.model_server import Reply

TWO_CALLS = Reply(
    thinking="Two counts are needed.",
    text="Let me look.",
    calls=[("stock", {"sku": "MUG"}), ("stock", {"sku": "TEA"})],
)
TWO_CALLS_REPLAYED = [
    ("user", "Mugs and tea?"),
    ("assistant", "Let me look."),
    ("call", "stock", {"sku": "MUG"}),
    ("call", "stock", {"sku": "TEA"}),
    ("result", "7 of MUG"),
    ("result", "7 of TEA"),
]
SIGN_OF_THINKING = "Two counts are needed."


class Person(BaseModel):
    name: str
    age: int


def of_type(result, name):
    return [event for event in result.events if event.type == name]


def test_text_and_thinking_arrive_in_pieces(provider, server):
    server.script(Reply(thinking="They are greeting me.", text="Grüße from the café ☕\nBye 🙂"))
    result = Agent(provider).run("Hello")
    texts, thoughts = of_type(result, "text_delta"), of_type(result, "thinking_delta")
    assert len(texts) > 1
    assert "".join(each.text for each in texts) == result.text == "Grüße from the café ☕\nBye 🙂"
    assert "".join(each.text for each in thoughts) == "They are greeting me."
    assert result.messages[-1].thinking == "They are greeting me."


def test_text_is_yielded_before_the_reply_ends(provider, server):
    hold = threading.Event()
    server.script(Reply(text="one two!", hold=hold))
    texts = Agent(provider).stream_text("Count")
    assert next(texts) == "one "
    hold.set()
    assert list(texts) == ["two!"]


def test_the_model_is_sent_its_prompt_its_tools_and_the_key(provider, server, shop):
    server.script(Reply(text="Hi"))
    shop.agent(provider).run("Hello")
    sent = json.dumps(server.requests[0])
    assert server.requests[0]["model"] == "test-model"
    assert all(part in sent for part in ("Keep a shop.", "Count a product.", '"sku"'))
    assert "How many are left?" not in sent
    assert KEY in str(server.headers[0])


def test_parallel_calls_all_run_and_are_replayed_with_their_thinking(kind, provider, server, shop):
    server.script(TWO_CALLS, Reply(text="Seven of each."))
    result = shop.agent(provider).run("Mugs and tea?")
    assert shop.asked == ["MUG", "TEA"]
    assert transcript(kind, server.requests[1]) == TWO_CALLS_REPLAYED
    assert SIGN_OF_THINKING in json.dumps(server.requests[1])
    streamed = {start.tool_call_id: "" for start in of_type(result, "tool_call_start")}
    for delta in of_type(result, "tool_call_delta"):
        streamed[delta.tool_call_id] += delta.args_delta
    calls = result.messages[1].tool_calls
    assert streamed == {call.id: json.dumps(call.arguments) for call in calls}


def test_a_stored_history_is_sent_as_it_was_the_first_time(kind, provider, server, shop):
    server.script(TWO_CALLS, Reply(text="Seven of each."), Reply(text="Bye"))
    messages = shop.agent(provider).run("Mugs and tea?").messages
    stored = json.dumps([message.model_dump(mode="json") for message in messages], sort_keys=True)
    shop.agent(provider).run("Thanks", history=TypeAdapter(list[Message]).validate_json(stored))
    field = "input" if kind == "openai" else "messages"
    before, after = server.requests[1][field], server.requests[2][field]
    assert after[: len(before)] == before


@pytest.mark.parametrize("successor", PROVIDERS)
def test_another_model_gets_the_conversation_without_the_thinking(
    provider, successor, server, shop
):
    server.script(TWO_CALLS, Reply(text="Seven of each."), Reply(text="Bye"))
    history = shop.agent(provider).run("Mugs and tea?").messages
    shop.agent(connect(successor, server.url, "other-model")).run("Thanks", history=history)
    assert transcript(successor, server.requests[2]) == [
        *TWO_CALLS_REPLAYED,
        ("assistant", "Seven of each."),
        ("user", "Thanks"),
    ]
    assert SIGN_OF_THINKING not in json.dumps(server.requests[2])


def test_an_untidy_history_is_made_acceptable(kind, provider, server):
    def exchange(call_id, name, content):
        call = ToolCall(id=call_id, name=name)
        return [
            AssistantMessage(text=" ", tool_calls=(call,), stop_reason="tool_use"),
            ToolMessage(tool_call_id=call_id, tool_name=name, content=content),
        ]

    history = [
        UserMessage(text=""),
        *exchange("functions.stock:0", "stock", "a"),
        *exchange("functions.stock:0", "no such.tool", "b"),
        *exchange("x" * 200, "stock", ""),
        UserMessage(text="One"),
        AssistantMessage(text=""),
    ]
    server.script(Reply(text="Hi"), Reply(text="Hi"))
    for _ in range(2):
        Agent(provider).run("Two", history=history)
    steps = transcript(kind, server.requests[0])
    assert [step[1] for step in steps if step[0] == "result"] == ["a", "b", "(empty)"]
    assert " ".join(step[1] for step in steps[7:]).split() == ["One", "Two"]
    assert server.requests[0] == server.requests[1]


def test_context_rides_in_the_user_message(kind, provider, server):
    message = UserMessage(text="<context>", context=(Context(kind="memory", text="Likes tea"),))
    server.script(Reply(text="Hi"))
    list(provider.stream(ask().model_copy(update={"messages": (message,)})))
    assert transcript(kind, server.requests[0]) == [("user", message.for_model())]


def test_input_tokens_include_the_cache(provider, server):
    counts = {
        "input_tokens": 1000,
        "output_tokens": 50,
        "cache_read_tokens": 700,
        "cache_write_tokens": 200,
    }
    server.script(Reply(text="Hi", **counts))
    assert Agent(provider).run("Hello").usage == UsageEvent(**counts)


@pytest.mark.parametrize("stop", ["max_tokens", "refusal"])
def test_a_reply_that_was_stopped_runs_no_tool_and_can_be_followed(
    kind, provider, server, shop, stop
):
    server.script(Reply(text="I will", calls=[("stock", {"sku": "M"})], stop=stop), Reply("Ok"))
    result = shop.agent(provider).run("Mugs?")
    assert (result.stop_reason, result.text, shop.asked) == (stop, "I will", [])
    assert shop.agent(provider).run("Go on", history=result.messages).stop_reason == "end_turn"
    assert [step[0] for step in transcript(kind, server.requests[1])] == [
        "user",
        "assistant",
        "user",
    ]


@pytest.mark.parametrize(
    "raw", ['{"sku": "MU', "[1]", "null", "MUG", '{"sku": NaN}', '{"sku": 1e999}']
)
def test_malformed_arguments_are_reported_to_the_model(kind, provider, server, shop, raw):
    server.script(Reply(calls=[("stock", raw), ("stock", {"sku": "TEA"})]), Reply(text="Sorry"))
    result = shop.agent(provider).run("Mugs?")
    assert result.messages[1].tool_calls[0].malformed == raw
    assert shop.asked == ["TEA"]
    _, bad_call, _, complaint, _ = transcript(kind, server.requests[1])
    assert bad_call == ("call", "stock", {})
    assert "not a JSON object" in complaint[1]


def test_no_arguments_are_an_empty_object(kind, provider, server, shop):
    server.script(Reply(calls=[("stock", "")]), Reply(text="Seven"))
    shop.agent(provider).run("How many?")
    assert shop.asked == ["ALL"]
    assert transcript(kind, server.requests[1])[1] == ("call", "stock", {})


def test_an_invented_tool_name_does_not_break_the_next_request(kind, provider, server, shop):
    server.script(Reply(calls=[("shop.count all", {})]), Reply(text="Sorry"))
    shop.agent(provider).run("How many?")
    assert "no tool named shop.count all" in transcript(kind, server.requests[1])[2][1]


def test_structured_output_is_asked_for_and_parsed(kind, provider, server):
    server.script(Reply(text='{"name": "Ada", "age": 36}'))
    assert Agent(provider).run("Who?", output_type=Person).output == Person(name="Ada", age=36)
    body = server.requests[0]
    match kind:
        case "anthropic":
            shape = body["output_config"]["format"]
            assert shape["schema"]["additionalProperties"] is False
        case "openai":
            shape = body["text"]["format"]
        case _:
            shape = body["response_format"]["json_schema"]
    assert shape["schema"]["required"] == ["name", "age"]


@pytest.mark.parametrize(
    ("output_type", "value", "sign"),
    [(list[int], [1, 2], "array"), (dict[str, int], {"mugs": 7}, "integer")],
)
def test_output_need_not_be_a_model(provider, server, output_type, value, sign):
    server.script(Reply(text=json.dumps(value)))
    assert Agent(provider).run("Count", output_type=output_type).output == value
    assert sign in json.dumps(server.requests[0])


def test_output_of_the_wrong_shape_is_an_error(provider, server):
    server.script(Reply(text='{"name": "Ada"}'))
    with pytest.raises(OutputError, match="age"):
        Agent(provider).run("Who?", output_type=Person)


def test_closing_the_stream_closes_the_connection(provider, server):
    server.script(Reply(text="one two!", hold=threading.Event()))
    texts = Agent(provider).stream_text("Count")
    next(texts)
    texts.close()
    assert server.hung_up.wait(30)


def test_one_provider_serves_200_calls_at_once(kind, provider, server):
    everyone = threading.Barrier(200, timeout=120)

    def echo(body):
        everyone.wait()
        return Reply(text=transcript(kind, body)[0][1])

    server.responder = echo
    questions = [f"Question number {number}" for number in range(200)]
    with ThreadPoolExecutor(200) as pool:
        assert [result.text for result in pool.map(Agent(provider).run, questions)] == questions
