import pytest

from agents import Agent, AssistantMessage, ProviderError
from agents.providers.scripted import ScriptedProvider, call


def test_text_streams_in_pieces_with_usage():
    assert list(Agent(ScriptedProvider(" One two\n")).stream_text("Go")) == [" ", "One ", "two\n"]
    usage = Agent(ScriptedProvider("One two")).run("Go").usage
    assert usage.input_tokens > usage.output_tokens > 0


def test_calls_may_come_alone_together_or_in_a_message(shop):
    provider = ScriptedProvider(
        call("stock", sku="A"),
        [call("stock", sku="B"), call("stock", sku="C")],
        AssistantMessage(text="Last.", tool_calls=(call("stock", sku="D"),)),
        lambda request: request.messages[-1].content,
    )
    result = shop.agent(provider).run("Count")
    assert shop.asked == ["A", "B", "C", "D"]
    assert result.text == "Last.\n\n7 of D"
    assert sum(event.type == "tool_call_start" for event in result.events) == 4
    assert [len(request.messages) for request in provider.requests] == [1, 3, 6, 8]


def test_an_argument_may_be_called_name():
    assert call("register", name="Mug").arguments == {"name": "Mug"}


@pytest.mark.parametrize(
    ("replies", "error", "cause"),
    [
        ([ProviderError("Down.")], ProviderError, "Down"),
        ([], AssertionError, "script ran out.*request 1.*Hello"),
        ([{"text": "Hi"}], TypeError, "is no reply"),
    ],
)
def test_a_script_fails_clearly(replies, error, cause):
    with pytest.raises(error, match=cause):
        Agent(ScriptedProvider(*replies)).run("Hello")
