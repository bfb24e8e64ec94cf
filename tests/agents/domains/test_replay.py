"""What later turns are shown, when something before them has changed."""

from dataclasses import replace

from agents import AssistantMessage, domains
from agents.kernel.messages import Native
from agents.prompts.blocks import save_block
from memory.store.deletion import forget
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.privacy.erasure import confirmation_for, erase_data
from tests.agents.memory.talk import fact, found


def thought(text="Noted."):
    return AssistantMessage(text=text, native=Native(provider="p", model="m", items=({},)))


def thinking_kept(model):
    return [bool(x.native) for x in model.requests["turn"][-1].messages if x.role == "assistant"]


def test_an_edit_of_the_prompt_drops_only_the_thinking_from_before_it(talk, model, scope):
    first = talk.say("One", thought())
    save_block(scope, name="tone", text="Be warm.")
    talk.say("Two", thought(), after=first)
    talk.say("Three", after=first)
    assert thinking_kept(model) == [False, True]


def test_erasure_reaches_a_summary_of_anothers_conversation(
    talk, teammate, model, owner, scope, use_domain
):
    short = replace(domains.get_domain("store"), history={"max_turns": 2, "keep_turns": 0})
    use_domain(short)
    told = "Our milk supplier is Zanzibar Dairy"
    talk.say(told, finds=found(fact(told, label="SUPPLIER")))
    first = teammate.say("Who is our milk supplier?", thought("It is Zanzibar Dairy."))
    model.scripts["summary"].append('{"summary": "The supplier is Zanzibar Dairy."}')
    *_, cut = (teammate.say("Thanks", thought(), after=first) for _ in range(3))
    assert "Zanzibar" in teammate.stored(cut)
    erase_data(scope, user_id=f"member:{owner.user_id}", confirmation=confirmation_for(scope))
    teammate.say("Thanks", after=first)
    assert "Zanzibar" not in teammate.stored(cut) + model.prompt
    assert thinking_kept(model) == [False]


def test_forgetting_reaches_an_answer_that_had_the_fact_from_a_summary(
    talk, model, scope, use_domain
):
    short = replace(domains.get_domain("store"), history={"max_turns": 1, "keep_turns": 0})
    use_domain(short)
    landlord = write_memory(scope, Fact("Our landlord is Zanzibar Estates")).memory
    first = talk.say("Who is our landlord?", "Zanzibar Estates.")
    talk.say("Fine", after=first)
    model.scripts["summary"].append('{"summary": "The landlord is Zanzibar Estates."}')
    talk.say("Fine", after=first)
    talk.say("Again?", "Zanzibar Estates is the landlord.", after=first)
    forget(scope, memory_ids=[landlord.pk])
    talk.say("Who is our landlord?")
    assert "Zanzibar" not in model.prompt
