import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from agents import Agent, AssistantMessage, Change, OutputError, Preview, TurnError, tool
from agents.kernel.events import UserMessageEvent
from agents.kernel.messages import ToolMessage
from agents.kernel.state import State
from agents.providers.scripted import ScriptedProvider, call


@tool(effect="read")
def add(a: int, b: int):
    return a + b


def adder():
    first = AssistantMessage(
        text="Adding.",
        thinking="Easy.",
        tool_calls=(call("add", a=2, b=3),),
        stop_reason="tool_use",
    )
    return Agent(ScriptedProvider(first, "It is 5."), [add])


def run_async(coroutine):
    # In a thread, since the browser tests keep an event loop running in this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def test_every_form_gives_the_same_answer():
    async def collect(stream):
        return [item async for item in stream]

    answer = "Adding.\n\nIt is 5."
    result = adder().run("2 + 3?")
    assert (result.text, result.tool_calls[0].result) == (answer, "5")
    assert run_async(adder().arun("2 + 3?")).text == answer
    assert "".join(adder().stream_text("2 + 3?")) == answer
    assert "".join(run_async(collect(adder().astream_text("2 + 3?")))) == answer
    names = [event.type for event in adder().stream_typed("2 + 3?")]
    assert [event.type for event in run_async(collect(adder().astream_typed("2 + 3?")))] == names
    assert [chunk.event_type for chunk in adder().stream("2 + 3?")] == names
    assert [chunk.event_type for chunk in run_async(collect(adder().astream("2 + 3?")))] == names
    assert list(dict.fromkeys(names)) == [
        "context",
        "message_start",
        "thinking_delta",
        "text_delta",
        "tool_call_start",
        "tool_call_delta",
        "usage",
        "message_end",
        "tool_result",
        "response_complete",
    ]


def test_an_async_tool_runs_on_the_callers_loop():
    loops = []

    @tool
    async def where():
        loops.append(asyncio.get_running_loop())

    async def main():
        await Agent(ScriptedProvider(call("where"), "Here."), [where]).arun("Where?")
        return asyncio.get_running_loop()

    assert [run_async(main())] == loops


def test_history_is_sent_before_the_new_message():
    first, provider = adder().run("2 + 3?"), ScriptedProvider("Yes.")
    Agent(provider).run("Sure?", history=first.messages)
    roles = [message.role for message in provider.requests[0].messages]
    assert roles == ["user", "assistant", "tool", "assistant", "user"]


def test_a_callback_sees_every_event_and_cannot_fail_the_turn():
    seen = []
    result = adder().run("2 + 3?", callbacks=[lambda event: 1 / 0, seen.append])
    *events, last = [each for each in seen if each.type not in ("started", "ended")]
    assert events == list(result.events[1:])
    assert last.result == result


def test_output_is_parsed_or_fails_by_name():
    class Person(BaseModel):
        age: int

    provider = ScriptedProvider('{"age": 31}', '{"age": "old"}')
    assert Agent(provider).run("Who?", output_type=Person).output == Person(age=31)
    assert provider.requests[0].output_schema == Person.model_json_schema()
    with pytest.raises(OutputError, match="age"):
        Agent(provider).run("Who?", output_type=Person)


def test_a_turn_has_a_round_limit_and_a_deadline():
    endless = ScriptedProvider(*[call("add", a=1, b=1)] * 3)
    with pytest.raises(TurnError, match="after 3 rounds"):
        Agent(endless, [add], max_rounds=3).run("Go on.")
    with pytest.raises(TurnError, match="too long"):
        Agent(ScriptedProvider("Late."), timeout=0).run("Now.")


@pytest.mark.parametrize("stop", ["max_tokens", "refusal", "end_turn"])
def test_no_tool_runs_unless_the_stop_reason_says_so(stop):
    reply = AssistantMessage(tool_calls=(call("add", a=4, b=4),), stop_reason=stop)
    result = Agent(ScriptedProvider(reply), [add]).run("Add.")
    assert (result.tool_calls, result.stop_reason) == ((), stop)


def test_a_turn_goes_on_from_any_point_of_its_log():
    def model(request):
        done = isinstance(request.messages[-1], ToolMessage)
        return "It is 5." if done else call("add", a=2, b=3)

    def agent():
        return Agent(ScriptedProvider(model, model), [add])

    events = agent().run("2 + 3?").events
    for cut in range(1, len(events) + 1):
        *_, last = agent().proceed(events[:cut])
        assert last.result.text == "It is 5."
        assert [use.result for use in last.result.tool_calls] == ["5"]
        assert State(last.result.events).result() == last.result


class TestApproval:
    @pytest.fixture
    def written(self):
        return []

    @pytest.fixture
    def agent(self, written):
        def preview(item: str):
            change = Change(label="Stock", before="1", after="2")
            return Preview(summary="Restock", changes=(change,), arguments={"item": item.upper()})

        @tool(approval=preview)
        def restock(item: str):
            written.append(item)

        calls = [call("restock", item="tea"), call("restock", item="jam")]
        return Agent(ScriptedProvider(calls, "Finished."), [restock])

    def test_each_write_waits_for_its_own_yes_and_runs_as_shown(self, agent, written):
        first = agent.run("Restock.")
        assert (first.status, first.pause.arguments, written) == ("paused", {"item": "TEA"}, [])
        second = agent.resume(first, approved=True)
        assert (second.status, written) == ("paused", ["TEA"])
        third = agent.resume(second, approved=False)
        assert (third.status, written) == ("completed", ["TEA"])
        assert "Declined" in third.tool_calls[1].result

    @pytest.mark.parametrize("reply", [{}, {"approved": "yes"}, {"approved": 1}, {"answer": "yes"}])
    def test_only_an_explicit_yes_approves(self, agent, written, reply):
        with pytest.raises(ValueError, match="true or false"):
            agent.resume(agent.run("Restock."), **reply)
        assert not written

    def test_a_paused_turn_is_a_whole_history(self, agent):
        roles = [message.role for message in agent.run("Restock.").messages]
        assert roles == ["user", "assistant", "tool", "tool"]


def test_an_outside_write_that_was_interrupted_is_never_repeated():
    sent = []

    @tool
    def send():
        sent.append(True)

    events = [UserMessageEvent(text="Send it.")]
    for event in Agent(ScriptedProvider(call("send")), [send]).proceed(events):
        events.append(event)
        if event.type == "tool_run":
            break
    *_, last = Agent(ScriptedProvider("Please check."), [send]).proceed(events)
    assert not sent
    assert "outcome is unknown" in last.result.tool_calls[0].result
