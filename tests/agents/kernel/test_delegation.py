import pytest

from agents import Agent, Capability, Given, tool
from agents.capabilities.asking import AskUser
from agents.capabilities.delegation import Child, Delegation
from agents.kernel.errors import ProviderError
from agents.providers.scripted import ScriptedProvider, call


@tool(approval=True)
def restock(shelf: Given[list], amount: int):
    """Put more on the shelf."""
    shelf.append(amount)
    return "ok"


@tool(scope="admin")
def close_shop():
    """Close for good."""


def task(name, text="Do it."):
    return call("run_agent", name=name, task=text)


def tools_of(request):
    return {spec.name for spec in request.tools}


def test_a_child_inherits_what_it_does_not_override():
    class Rules(Capability):
        instructions = "Be kind."

    provider = ScriptedProvider(call("list_agents"), task("clerk"), "Counted.", "It counted.")
    clerk = Child("clerk", "Counts.", instructions="Count twice.", tools=[restock, close_shop])
    options = {"instructions": "A shop.", "given": [[]], "tool_scope": "internal"}
    result = Agent(provider, capabilities=[Rules(), Delegation([clerk])], **options).run("Count.")
    assert "Counts." in result.tool_calls[0].result
    assert (result.text, result.tool_calls[1].result) == ("It counted.", "Counted.")
    request = provider.requests[2]
    assert all(each in request.system for each in ("A shop.", "Be kind.", "Count twice."))
    assert (tools_of(request), [x.text for x in request.messages]) == ({"restock"}, ["Do it."])


def test_a_child_may_have_its_own_model_and_its_usage_counts():
    own, parent = ScriptedProvider("word " * 500), ScriptedProvider(task("clerk"), "Done.")
    agent = Agent(parent, capabilities=[Delegation([Child("clerk", "Counts.", provider=own)])])
    assert agent.run("Count.").usage.output_tokens > 500


def test_delegation_stops_at_depth_two():
    third = Child("third", "Too deep.")
    first = Child("first", "A child.", children=[Child("second", "Its child.", children=[third])])
    provider = ScriptedProvider(task("first"), task("second"), task("third"), "c", "b", "a")
    [child] = Agent(provider, capabilities=[Delegation([first])]).run("Go.").children
    [grandchild] = child.children
    assert ["run_agent" in tools_of(each) for each in provider.requests[:3]] == [True, True, False]
    assert (grandchild.agent, grandchild.tool_calls[0].is_error) == ("second", True)


@pytest.mark.parametrize(("approved", "written"), [(True, [3]), (False, [])])
def test_a_grandchilds_approval_reaches_the_person(approved, written):
    first = Child("first", "A child.", children=[Child("second", "Its child.", tools=[restock])])
    replies = task("first"), task("second"), call("restock", amount=3), "c", "b", "a"
    agent = Agent(
        ScriptedProvider(*replies), capabilities=[Delegation([first])], given=[shelf := []]
    )
    paused = agent.run("Go.")
    assert (paused.pause.tool_name, paused.pause.agent, shelf) == ("restock", "second", [])
    assert (agent.resume(paused, approved=approved).text, shelf) == ("a", written)


def test_a_child_that_fails_tells_its_parent_what_it_had_done():
    replies = task("clerk"), call("restock", amount=3), ProviderError("Down."), "Half done."
    children = Delegation([Child("clerk", "Stocks.", tools=[restock])])
    agent = Agent(ScriptedProvider(*replies), capabilities=[children], given=[[]])
    result = agent.resume(agent.run("Go."), approved=True)
    assert result.children[0].status == "stopped"
    assert result.tool_calls[0].result.endswith("Down. These calls of its own stand: restock.")


@pytest.mark.parametrize("asked", [task("nobody"), task("clerk", " "), call("run_agent")])
def test_a_bad_task_is_an_error_that_the_model_can_act_on(asked):
    agent = Agent(ScriptedProvider(asked, "Sorry."), [], [Delegation([Child("clerk", "Counts.")])])
    result = agent.run("Go.")
    assert (result.tool_calls[0].is_error, result.children) == (True, ())


def test_a_question_pauses_and_its_answer_is_the_result():
    asking = call("ask_user", question=" Which? ", options=["Oat", "Whole", "Oat"])
    provider = ScriptedProvider(call("ask_user", question=""), asking, "Soy it is.")
    agent = Agent(provider, capabilities=[AskUser()])
    paused = agent.run("Milk, please.")
    assert (paused.pause.summary, paused.pause.options) == ("Which?", ("Oat", "Whole"))
    bad, answered = agent.resume(paused, answer="Soy").tool_calls
    assert (bad.is_error, answered.result) == (True, "Soy")
