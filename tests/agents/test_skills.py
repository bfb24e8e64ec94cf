"""An approved skill in a turn: in the prompt, forcing its first tool, guarding its order."""

import pytest

from agents import Agent, TurnError, tool
from agents.capabilities.skills import SkillsCapability
from agents.domains import Domain, override_domain
from agents.providers.anthropic import AnthropicProvider
from agents.providers.compatible import CompatibleProvider
from agents.providers.offline import OfflineProvider
from agents.providers.openai import OpenAIProvider
from agents.providers.scripted import ScriptedProvider, call
from memory.index.embedding import default_embedder
from memory.skills import Skill, approve_skill, find_skill
from memory.store.writes import write_memory
from tests.support.model_server import ModelServer, Reply

ASK = "How do I close the till tonight?"


@tool(effect="read", examples=["How do I close the till tonight?", "Count the float"])
def count_float():
    return "The float is right."


@tool(effect="read", examples=["Print the day's till report"])
def print_report():
    return "The report is printed."


@pytest.fixture
def skill(scope):
    draft = Skill(
        "How to close the till at night",
        tools=["count_float", "print_report"],
        first_tool="count_float",
        preconditions=[("count_float", "print_report")],
    )
    with override_domain(
        Domain(scope.tenant.domain, "Till", str, tools=[count_float, print_report])
    ):
        return approve_skill(scope, memory_id=write_memory(scope, draft).memory.pk)


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def agent(scope, provider, forcing="soft"):
    return Agent(provider, [count_float, print_report], [SkillsCapability(scope, forcing=forcing)])


def test_it_is_shown_and_counted_only_where_it_matches(scope, skill):
    provider = ScriptedProvider("Like so.", "Very tall.")
    for message in (ASK, "How tall is Mount Everest?"):
        agent(scope, provider).run(message)
    matched, unrelated = (request.messages[-1].for_model() for request in provider.requests)
    assert "Call count_float before print_report." in matched
    assert "count_float" not in unrelated
    assert find_skill(scope, skill.pk).uses == 1


def test_a_precondition_is_checked_before_the_call_in_each_turn(scope, skill):
    script = [call("print_report"), call("count_float"), call("print_report"), "Closed."]
    closing = agent(scope, ScriptedProvider(*script, call("print_report"), "No."))
    first = closing.run(ASK)
    assert [use.is_error for use in first.tool_calls] == [True, False, False]
    assert "requires count_float" in first.tool_calls[0].result
    assert closing.run(ASK, history=first.messages).tool_calls[0].is_error


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        (AnthropicProvider, "claude-haiku-4-5"),
        (OpenAIProvider, "gpt-x"),
        (CompatibleProvider, "any"),
    ],
)
@pytest.mark.parametrize("forcing", ["off", "soft", "hard"])
def test_the_first_tool_is_forced_on_the_first_call_alone(
    scope, skill, server, kind, model, forcing
):
    server.script(Reply(calls=[("count_float", {})]), Reply("Closed."))
    agent(scope, kind(model, api_key="k", base_url=server.url), forcing).run(ASK)
    first, second = server.requests
    assert ("count_float" in str(first.get("tool_choice"))) == (forcing != "off")
    assert "tool_choice" not in second


def test_thinking_is_never_switched_off_to_force(scope, skill, server):
    thinker = AnthropicProvider("claude-sonnet-5-5", api_key="k", base_url=server.url)
    server.script(Reply("I chose for myself."))
    agent(scope, thinker, "soft").run(ASK)
    with pytest.raises(TurnError, match="cannot be made to call count_float"):
        agent(scope, thinker, "hard").run(ASK)
    [request] = server.requests
    assert (request["thinking"]["type"], request.get("tool_choice")) == ("adaptive", None)


def test_hard_forcing_fails_when_a_server_ignores_it(scope, skill):
    with pytest.raises(TurnError, match="did not call it"):
        agent(scope, ScriptedProvider("I would rather not."), "hard").run(ASK)


@pytest.mark.parametrize("message", [ASK, "Print the till report to close the till at night"])
def test_the_offline_provider_follows_it(scope, skill, message):
    result = agent(scope, OfflineProvider(embed=default_embedder().embed)).run(message)
    assert result.text == "The float is right.\n\nThe report is printed."
