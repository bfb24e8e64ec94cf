import json
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest

from agents import Agent, Given, ToolError, ToolOutput, tool
from agents.kernel.messages import ToolCall
from agents.providers.scripted import ScriptedProvider, call


class Till:
    total = Decimal("12.50")


@tool(effect="read")
def takings(till: Given[Till], day: date, by: Literal["cash", "card"] = "cash"):
    """What was taken on a day.

    Args:
        day: The trading day.
    """
    return {"day": day, "by": by, "total": till.total}


def result_of(the_call, *tools, **options):
    provider = ScriptedProvider(the_call, "Done.")
    Agent(provider, tools, given=[Till()], **options).run("Go.")
    return provider.requests[1].messages[-1]


def test_the_schema_comes_from_hints_and_docstring_and_hides_what_is_given():
    assert takings.spec.description == "What was taken on a day."
    assert takings.spec.parameters == {
        "type": "object",
        "required": ["day"],
        "properties": {
            "day": {"type": "string", "format": "date", "description": "The trading day."},
            "by": {"type": "string", "enum": ["cash", "card"], "default": "cash"},
        },
    }


def test_arguments_are_converted_and_the_result_is_json():
    result = result_of(call("takings", day="2026-03-01"), takings)
    assert json.loads(result.content) == {"day": "2026-03-01", "by": "cash", "total": "12.50"}


@pytest.mark.parametrize(
    ("the_call", "hint"),
    [
        (call("takings"), "day: Field required"),
        (call("takings", day="soon"), "day: Input should be a valid date"),
        (call("takings", day="2026-03-01", till="mine"), "It takes: day, by"),
        (call("taking"), "Tools: takings"),
        (ToolCall(id="1", name="takings", malformed='{"day": '), "valid JSON"),
    ],
)
def test_a_bad_call_tells_the_model_what_to_correct(the_call, hint):
    result = result_of(the_call, takings)
    assert result.is_error
    assert hint in result.content


@pytest.mark.parametrize(
    ("error", "content"),
    [
        (ToolError("Name a day."), "Name a day."),
        (KeyError("k"), "broken failed with KeyError: 'k'"),
    ],
)
def test_a_tool_that_raises_gives_the_model_an_error(error, content):
    @tool
    def broken():
        raise error

    result = result_of(call("broken"), broken)
    assert (result.is_error, result.content) == (True, content)


def test_an_async_tool_runs_and_may_give_people_their_own_form():
    @tool
    async def greet(name: str):
        return ToolOutput({"greeted": name}, display=f"Hello, **{name}**")

    result = result_of(call("greet", name="Ana"), greet)
    assert (result.content, result.display) == ('{"greeted":"Ana"}', "Hello, **Ana**")


def test_a_tool_of_a_wider_scope_is_neither_offered_nor_run():
    ran = []

    @tool(scope="admin")
    def wipe():
        ran.append(True)

    provider = ScriptedProvider(call("wipe"), "I cannot.")
    result = Agent(provider, [wipe], tool_scope="internal").run("Wipe it.")
    assert provider.requests[0].tools == ()
    assert result.tool_calls[0].is_error
    assert not ran


def test_mistakes_in_a_definition_are_refused_at_once():
    async def write(): ...

    with pytest.raises(TypeError, match="needs a type hint"):
        tool(lambda amount: amount)
    with pytest.raises(TypeError, match="must be sync"):
        tool(effect="database")(write)
    with pytest.raises(ValueError, match="scope must be"):
        tool(scope="private")
    with pytest.raises(TypeError, match="needs a Till"):
        Agent(ScriptedProvider(), [takings])
    with pytest.raises(ValueError, match="Two tools"):
        Agent(ScriptedProvider(), [takings, takings], given=[Till()])
