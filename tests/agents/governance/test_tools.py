"""Hygiene, the four seams and the selection."""

import pytest

from agents import Agent, Skip, tool
from agents.capabilities.governance import Seams, Selection
from agents.capabilities.governance.pipeline import governed
from agents.providers.scripted import ScriptedProvider, call
from memory.index.embedding import default_embedder
from tests.agents.checking.turns import reported

SECRET = "sk-ant-api03-" + "a1B2c3D4" * 6


@tool(effect="read")
def echo(text: str = ""):
    """Repeat some words."""
    return text


@tool(effect="read")
def weather():
    """Give the forecast: rain, wind and temperature."""
    return {"sky": "clear", "password": "hunter2!", "note": f"use {SECRET}", "next_token": "p2"}


@tool(approval=True)
def pay(amount: int = 1):
    """Pay an invoice."""
    return f"Paid {amount}."


def governing(*replies, **options):
    provider = ScriptedProvider(*replies)
    return Agent(provider, [echo, weather, pay], governed(**options)), provider


def decided(result):
    return [(x["stage"], x["decision"]) for x in reported(result, "governance_decided")]


def offered(provider):
    return [spec.name for spec in provider.requests[0].tools]


def test_a_credential_reaches_no_tool_no_model_and_no_event():
    agent, provider = governing([call("echo", text=SECRET), call("weather")], "Done.")
    result = agent.run("Go.")
    assert decided(result) == [("hygiene", "refused"), ("hygiene", "scrubbed")]
    assert [each.is_error for each in result.tool_calls] == [True, False]
    everything = repr([result.events, provider.requests])
    assert SECRET[10:] not in everything
    assert "hunter2" not in everything
    assert all(word in result.tool_calls[1].result for word in ("clear", "p2"))


def test_a_result_of_any_depth_is_passed_on():
    deep = "[" * 2000 + "]" * 2000
    assert governing(call("echo", text=deep), "Done.")[0].run("Go.").tool_calls[0].result == deep


def test_the_seams_run_in_order_and_each_decision_is_recorded():
    class Shouting(Seams):
        def route(self, turn, tools):
            return ["echo"]

        def rewrite(self, turn, call):
            return {"text": call.arguments["text"].upper()}

        def steer(self, turn, call):
            assert call.arguments == {"text": "HI"}

        def result(self, turn, call, result):
            return f"{result.content}!"

    agent, provider = governing(call("echo", text="hi"), "Done.", seams=[Shouting()])
    result = agent.run("Go.")
    assert (offered(provider), result.tool_calls[0].result) == (["echo"], "HI!")
    assert [stage for stage, _ in decided(result)] == ["route", "rewrite", "steer", "result"]


class Refusing(Seams):
    def __init__(self, reason):
        self.reason = reason

    def steer(self, turn, call):
        return Skip(self.reason)


def test_the_first_skip_wins_and_the_model_sees_why():
    agent, provider = governing(call("pay"), "No.", seams=[Refusing("One."), Refusing("Two.")])
    assert agent.run("Pay.").pause is None
    assert provider.requests[1].messages[-1].content == "One."


@pytest.mark.parametrize("seam", ["route", "rewrite", "steer", "result"])
def test_a_seam_that_raises_closes_what_it_guards(seam):
    broken = type("Broken", (Seams,), {seam: lambda *_: 1 / 0})()
    result = governing(call("echo", text="private"), "Done.", seams=[broken])[0].run("Go.")
    assert (seam, "failed") in decided(result)
    assert result.tool_calls[0].is_error
    assert "private" not in result.tool_calls[0].result


def test_what_was_approved_is_not_rewritten_again():
    class Doubling(Seams):
        def rewrite(self, turn, call):
            return {"amount": call.arguments["amount"] * 2}

    agent, _ = governing(call("pay", amount=2), "Done.", seams=[Doubling()])
    assert agent.resume(agent.run("Pay."), approved=True).tool_calls[0].result == "Paid 4."


@pytest.mark.parametrize(
    ("options", "step", "left"),
    [
        ({"by_intent": True}, "intent", ["echo", "weather"]),
        ({"keywords": {"pay": ["invoice"], "weather": ["RAIN"]}}, "keywords", ["echo", "weather"]),
        ({"most_relevant": 1}, "relevance", ["weather"]),
        ({"allowed": ["pay"], "always": ["echo"]}, "allow-list", ["echo", "pay"]),
        ({"roles": {"clerk": ["pay"]}, "role": "clerk", "always": ["echo"]}, "role", ["pay"]),
        ({"policy": lambda turn, tool: not tool.approval}, "policy", ["echo", "weather"]),
    ],
)
def test_each_step_of_the_selection_narrows_and_says_so(options, step, left):
    embedder = default_embedder() if step == "relevance" else None
    selection = Selection(mode="enforce", embedder=embedder, **{"by_intent": False, **options})
    agent, provider = governing("Yes.", selection=selection)
    [routed] = reported(agent.run("Will it rain tomorrow?"), "tools_routed")
    assert offered(provider) == routed["selected"] == left
    assert [each["step"] for each in routed["steps"] if each["dropped"]] == [step]


def test_observing_records_the_choice_and_offers_everything():
    agent, provider = governing(call("pay"), selection=Selection(mode="observe"))
    result = agent.run("What is owed?")
    assert reported(result, "tools_routed")[0]["selected"] == ["echo", "weather"]
    assert (offered(provider), result.status) == (["echo", "weather", "pay"], "paused")


def test_a_tool_that_was_withheld_cannot_be_called():
    agent, _ = governing(call("pay"), "Sorry.", selection=Selection(mode="enforce"))
    result = agent.run("What is owed?")
    assert (result.tool_calls[0].is_error, decided(result)) == (True, [("route", "refused")])


def test_a_forced_tool_outlives_the_guesses_and_is_forced_once():
    selection = Selection(mode="enforce", keywords={"echo": ["say"]}, force=lambda turn: "echo")
    agent, provider = governing(call("echo"), "Done.", selection=selection)
    agent.run("Hello")
    assert [each.plan.force for each in provider.requests] == ["echo", None]
