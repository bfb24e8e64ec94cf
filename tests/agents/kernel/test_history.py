import pytest

from agents import Agent, Attach, Capability, CompactionEvent, Context, tool
from agents.capabilities.history import History
from agents.gateway.completer import ModelCompleter
from agents.kernel.errors import ProviderError
from agents.kernel.messages import AssistantMessage, Native
from agents.providers.scripted import ScriptedProvider, call


@tool(effect="read")
def look(size: int = 5):
    """Look something up."""
    return "r" * size


@tool(approval=True)
def write():
    """Write something."""
    return "written"


class Recalling(Capability):
    def assemble_prompt(self, turn):
        return Attach([Context(kind="memory", text="a recalled secret")])


def converse(history, turns, size=5):
    native = Native(provider="p", model="m", items=({"thinking": "..."},))
    answer = AssistantMessage(text="Seen.", native=native)
    replies = [[call("look", size=size), call("look")], answer] * turns
    provider, messages = ScriptedProvider(*replies), ()
    agent = Agent(provider, [look], [history, Recalling()])
    for number in range(turns):
        messages = agent.run(f"Message {number}.", history=messages).messages
    return provider.requests


def said(request):
    return [each.text for each in request.messages if each.role == "user" and each.text]


@pytest.mark.parametrize("strategy", ["window", "summarise"])
def test_a_thousand_turns_stay_small_and_no_call_is_parted_from_its_result(strategy):
    requests = converse(History(strategy), 1000)
    for request in requests:
        calls = [x.id for each in request.messages for x in getattr(each, "tool_calls", ())]
        assert calls == [each.tool_call_id for each in request.messages if each.role == "tool"]
    assert max(len(said(request)) for request in requests) == 41
    assert said(requests[-1])[-11:] == [f"Message {number}." for number in range(989, 1000)]
    assert len(requests[-1].messages[0].for_model()) < 2600


def test_all_keeps_everything():
    assert len(said(converse(History("all", max_turns=2, keep_turns=1), 9)[-1])) == 9


def test_large_results_are_cut_before_the_turns_run_out():
    requests = converse(History("window", max_tokens=2500), 4, size=4000)
    assert said(requests[-1]) == ["Message 2.", "Message 3."]


def test_a_cut_drops_the_thinking_that_was_bound_to_what_went():
    requests = converse(History("window", max_turns=2, keep_turns=1), 5)
    answers = [x for x in requests[-1].messages if x.role == "assistant" and x.text]
    assert [bool(each.native) for each in answers] == [False, True]


def test_a_model_summarises_what_was_said_and_nothing_that_was_recalled():
    writer = ScriptedProvider('{"summary": "First."}', '{"summary": "Second."}')
    history = History(max_turns=2, keep_turns=1, completer=ModelCompleter(writer))
    requests = converse(history, 6)
    assert requests[-1].messages[0].context[0].text == "Second."
    assert writer.requests[1].purpose == "summary"
    assert writer.requests[1].messages[0].text.splitlines() == [
        "Earlier summary: First.",
        "user: Message 2.",
        "assistant: Seen.",
        "user: Message 3.",
        "assistant: Seen.",
    ]


def test_when_the_model_fails_the_summary_quotes_the_person():
    completer = ModelCompleter(ScriptedProvider(ProviderError("Down.")))
    requests = converse(History(max_turns=1, keep_turns=1, completer=completer), 3)
    assert requests[-1].messages[0].context[0].text == "The person said: Message 0."


def test_a_paused_turn_resumes_with_the_same_cut():
    provider = ScriptedProvider("One.", "Two.", call("write"), "Done.")
    agent = Agent(provider, [write], [History("window", max_turns=1, keep_turns=1)])
    messages = agent.run("b", history=agent.run("a").messages).messages
    done = agent.resume(agent.run("c", history=messages), approved=True)
    assert sum(isinstance(each, CompactionEvent) for each in done.events) == 1
    assert said(provider.requests[-1]) == ["b", "c"]
