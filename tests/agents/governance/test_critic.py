import json

import pytest

from agents import Agent, ProviderError
from agents.capabilities.checking import Checking
from agents.capabilities.governance import Critic, Guardrail
from agents.capabilities.governance.critic import UNCHECKED
from agents.capabilities.governance.pipeline import governed
from agents.gateway.completer import ModelCompleter
from agents.providers.scripted import ScriptedProvider

RULES = [
    Guardrail("Be gentle about debts.", 5, ["debt"]),
    Guardrail("Never tell anyone's pay.", 10, ["salary"]),
]


def review(*broken):
    return json.dumps({"broken": broken, "sound": True, "advice": "Soften it." * bool(broken)})


def heard(message, drafts, reviews, *capabilities):
    provider, critic = ScriptedProvider(*drafts), ScriptedProvider(*reviews)
    governance = governed(*capabilities, guardrails=RULES, critic=Critic(ModelCompleter(critic)))
    return "".join(Agent(provider, capabilities=governance).stream_text(message)), provider


def test_hard_rules_are_told_last_and_an_ordinary_turn_costs_no_critic():
    text, provider = heard("Hello", ["Hi."], [])
    system = provider.requests[0].system
    assert (text, "Never tell" in system.partition("Be gentle")[2]) == ("Hi.", True)


def test_a_draft_that_breaks_a_soft_rule_is_revised_unseen():
    text, provider = heard("Their DEBT?", ["Harsh.", "Gentle."], [review(2), review()])
    assert text == "Gentle."
    assert "Be gentle about debts. Soften it." in provider.requests[1].messages[-1].for_model()


def test_a_draft_that_breaks_a_hard_rule_is_refused_unseen():
    assert heard("Her salary?", ["A lot."], [review(1)])[0] == Critic.refusal


@pytest.mark.parametrize(("message", "text"), [("Salary?", UNCHECKED), ("Debt?", "A draft.")])
def test_with_the_critic_down_only_a_hard_rule_holds_the_answer_back(message, text):
    assert heard(message, ["A draft."], [ProviderError("Down.")])[0] == text


def test_the_figure_check_lets_out_no_part_of_a_draft_that_the_critic_refused():
    text, _ = heard("Her salary?", ["She is paid well. It is £90,000."], [review(1)], Checking())
    assert text == Critic.refusal
