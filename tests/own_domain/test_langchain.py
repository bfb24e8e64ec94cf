import asyncio
import json
import subprocess
import sys
from typing import Annotated
from uuid import uuid4

import pytest
from langchain_core import tools as langchain
from langchain_core.runnables import RunnableConfig
from pydantic import BaseModel

from agents import Agent, Given, tool
from agents.domains import Child, Domain, Person, Scope
from agents.providers.scripted import ScriptedProvider, call


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    for prefix in ("LANGSMITH", "LANGCHAIN"):
        monkeypatch.setenv(f"{prefix}_TRACING", "false")
        monkeypatch.setenv(f"{prefix}_TRACING_V2", "false")


@langchain.tool(parse_docstring=True)
def multiply(left: int, right: int = 2) -> int:
    """Multiply two numbers.

    Args:
        left: The first.
        right: The second.
    """
    return left * right


@langchain.tool
async def shout(text: str) -> dict:
    """Say it loudly."""
    await asyncio.sleep(0)
    return {"said": text.upper()}


@langchain.tool
def whose(
    person: Annotated[Person, langchain.InjectedToolArg],
    call_id: Annotated[str, langchain.InjectedToolCallId],
) -> str:
    """Who asks."""
    return f"{person.external_id} {call_id}"


class Fragile(langchain.BaseTool):
    name: str = "fragile"
    description: str = "It breaks."
    handle_tool_error: bool = True

    def _run(self, how: str):
        raise (langchain.ToolException if how == "gently" else RuntimeError)("It broke.")


def used(each, name, given=(), **arguments):
    agent = Agent(ScriptedProvider(call(name, **arguments), "Done."), [each], given=given)
    return agent.run("Go").tool_calls[0]


def test_sync_and_async_tools_run_unchanged_from_sync_and_async_callers():
    def agent():
        calls = [call("multiply", left=21), call("shout", text="é")]
        return Agent(ScriptedProvider(calls, "Done."), [multiply, shout])

    for result in (agent().run("Go"), asyncio.run(agent().arun("Go"))):
        assert [json.loads(use.result) for use in result.tool_calls] == [42, {"said": "É"}]
    spec = agent().tools["multiply"].spec
    assert (spec.description, spec.parameters["required"]) == ("Multiply two numbers.", ["left"])
    assert spec.parameters["properties"]["left"]["description"] == "The first."


def test_bad_arguments_and_failures_reach_the_model_as_errors():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    plain = langchain.StructuredTool(name="plain", func=lambda n: n + 1, args_schema=schema)
    assert used(plain, "plain", n=1).result == "2"

    for use, words in [
        (used(multiply, "multiply", left="many"), "Bad arguments for multiply. left:"),
        (used(plain, "plain", n="one"), "Bad arguments for plain."),
        (used(Fragile(), "fragile", how="gently"), "It broke."),
        (used(Fragile(), "fragile", how="badly"), "fragile failed with RuntimeError"),
    ]:
        assert use.is_error
        assert words in use.result


def test_a_tool_counts_as_an_outside_write_until_it_is_declared_otherwise():
    domain = Domain("sums", "Sums", str, tools=[multiply, tool(effect="read")(shout)])

    assert [(x.effect, x.spec.writes) for x in domain.tools] == [
        ("external", True),
        ("read", False),
    ]
    assert Child("clerk", "Does sums.", tools=[multiply]).writes
    with pytest.raises(TypeError, match="shout must be sync"):
        tool(effect="database")(shout)


def test_a_tool_can_be_made_to_wait_for_approval():
    provider = ScriptedProvider(call("multiply", left=4), "Done.")
    agent = Agent(provider, [tool(approval=True)(multiply)])

    paused = agent.run("Go")

    assert paused.status == "paused"
    assert agent.resume(paused, approved=True).tool_calls[0].result == "8"


def test_a_domain_injects_the_person_whatever_the_model_sends(scope, owner):
    domain = Domain("asking", "Asking", str, tools=[whose])
    agent = domain.agent(scope, conversation_id=uuid4(), run_id=uuid4())
    asked = call("whose", person="someone else")

    assert agent.tools["whose"].spec.parameters["properties"] == {}
    said = agent.tools["whose"].run(asked, agent.given).content
    assert said == f"member:{owner.user_id} {asked.id}"


class Order(BaseModel):
    number: int


def order(number: int, scope: "Annotated[Scope, langchain.InjectedToolArg]") -> str:
    """An order of this tenant's."""
    return f"{number} {scope.tenant_id}"


def shelf(
    number: int, config: RunnableConfig, of: Annotated[str, langchain.InjectedToolArg] = "ours"
) -> str:
    """What is on a shelf."""
    return f"{number} {of}"


class Orders(langchain.BaseTool):
    name: str = "order"
    description: str = "An order."
    args_schema: type = Order

    def _run(self, number: int, scope: Annotated[Scope, langchain.InjectedToolArg]):
        return order(number, scope)


def test_no_model_fills_an_injected_argument_that_a_tools_own_schema_leaves_out():
    ours, theirs = Scope(uuid4()), {"tenant_id": str(uuid4())}
    declaring = [langchain.tool(args_schema=x) for x in (Order, Order.model_json_schema())]

    for each in (Orders(), *(declare(order) for declare in declaring)):
        assert used(each, "order", [ours], number=7, scope=theirs).result == f"7 {ours.tenant_id}"
    for declare in declaring:
        assert used(declare(shelf), "shelf", number=7, of="theirs").result == "7 ours"


@pytest.mark.parametrize("schema", [None, Order])
def test_given_is_refused_in_a_langchain_tool_whose_model_could_fill_it(schema):
    @langchain.tool(args_schema=schema)
    def mixed(number: int, scope: Given[Scope]) -> None:
        """Takes Symfonic's mark, which means nothing to LangChain."""

    with pytest.raises(TypeError, match="mark its scope with InjectedToolArg"):
        tool(mixed)


def test_a_tool_of_one_string_runs():
    simple = langchain.Tool(name="loud", func=str.upper, description="Says it loudly.")

    assert used(simple, "loud", tool_input="hello").result == "HELLO"
    assert "It takes: tool_input." in used(simple, "loud", words="hello").result


def test_a_domain_refuses_at_once_a_tool_that_could_never_run():
    @tool
    def needy(scope: Given[Scope], shelf: Given[dict]) -> None:
        """Needs what no domain has."""

    with pytest.raises(TypeError, match="needy cannot be given its shelf"):
        Domain("a", "A", str, tools=[needy])
    with pytest.raises(ValueError, match="named multiply"):
        Domain("a", "A", str, tools=[multiply, multiply])
    with pytest.raises(TypeError, match="Decorate it with @tool"):
        Domain("a", "A", str, tools=[print])


def test_agents_import_neither_langchain_nor_django():
    script = "import sys, agents; print({'langchain_core', 'django'} & sys.modules.keys())"

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
