import re
from dataclasses import replace
from uuid import uuid4

import pytest

from agents import Agent, domains
from agents.capabilities.memory.capability import MemoryCapability
from agents.capabilities.memory.episodes import TurnRecord
from agents.kernel import events as e
from agents.kernel.phases import Capability, Halt
from agents.providers.scripted import ScriptedProvider, call
from memory.skills import Skill, approve_skill, toggle_skill
from memory.store.deletion import forget
from memory.store.facts import Fact
from memory.store.notes import Note, notes_of
from memory.store.queries import find_memory, sources_of
from memory.store.writes import write_memory

QUESTION = "Which milk does Ana prefer?"


@pytest.fixture
def oat(scope):
    return write_memory(scope, Fact("Ana prefers oat milk", importance=4)).memory


@pytest.fixture
def use(use_domain):
    return lambda **options: use_domain(replace(domains.get_domain("store"), memory=options))


def test_a_memory_is_attached_once_by_id_and_is_a_source_of_the_answer(talk, model, oat):
    run = talk.say(QUESTION, "Oat.")
    assert [kind for kind, text in model.attached if "oat milk" in text] == ["memory"]
    assert "oat milk" not in talk.stored(run)
    assert oat in sources_of(talk.scope, talk.memories("episode")[1])
    again = talk.say(QUESTION, after=run)
    assert (model.attached, model.prompt.count("oat milk")) == ([], 1)
    assert [each.node_id for each in talk.events(again, "activation")] == [str(oat.pk)]
    assert find_memory(talk.scope, oat.pk).accesses == 2


def test_a_greeting_gets_only_the_profile_and_that_once(talk, model, oat):
    write_memory(talk.scope, Fact("The person is called Priya", label="SOUL"))
    run = talk.say("Good morning! How are you today?")
    assert [(kind, "Priya" in text) for kind, text in model.attached] == [("profile", True)]
    talk.say("Thanks a lot", after=run)
    assert model.attached == []


@pytest.mark.parametrize("options", [{"min_importance": 5}, {"layers": ["episodic"]}])
def test_a_domain_can_narrow_recall(talk, model, oat, use, options):
    use(**options)
    talk.say(QUESTION)
    assert model.attached == []


def test_notes_are_attached_in_their_own_conversation_only(talk, model):
    run = talk.say("hello")
    write_memory(talk.scope, Note("The draft order has 40 bagels", thread=str(run.conversation_id)))
    talk.say("How many bagels are in the draft order?")
    assert "40" not in str(model.attached).replace("-40", "")
    talk.say("thanks", after=run)
    assert [kind for kind, text in model.attached if "40 bagels" in text] == ["note"]


def test_a_skill_is_trusted_and_in_the_prompt_only_while_it_is_in_use(talk, model):
    draft = Skill("How to close the till at night", steps=["Count the float twice"])
    skill = write_memory(talk.scope, draft).memory
    run = talk.say("How do I close the till at night?")
    assert "float" not in model.prompt
    approve_skill(talk.scope, memory_id=skill.pk)
    talk.say("How do I close the till at night?", after=run)
    [item] = [x for x in model.requests["turn"][-1].messages[-1].context if x.kind == "skill"]
    assert (item.trusted, "Count the float twice" in item.text) == (True, True)
    toggle_skill(talk.scope, memory_id=skill.pk, enabled=False)
    talk.say("thanks", after=run)
    assert "float" not in model.prompt


def test_a_memory_forgotten_in_mid_turn_fails_nothing_and_leaves_no_echo(talk, oat):
    def answer(request):
        forget(talk.scope, memory_ids=[oat.pk])
        return "Ana prefers oat milk."

    assert talk.say(QUESTION, answer).status == "completed"
    assert talk.contents("episode") == [QUESTION]


def test_a_turn_that_is_run_twice_keeps_each_episode_once(talk):
    capability = MemoryCapability(
        talk.scope, thread="t", turn_id=uuid4(), summary="extractive", summary_every=1
    )
    for _ in range(2):
        Agent(ScriptedProvider("Hi."), capabilities=[capability]).run("I live in Leeds")
    assert talk.contents("episode") == ["I live in Leeds", "Hi."]
    assert len(talk.memories("summary")) == 1


@pytest.mark.parametrize("forgotten", [False, True])
def test_after_a_crash_in_the_first_reply_the_message_is_kept_unless_forgotten(talk, forgotten):
    record, said = TurnRecord(talk.scope, "t", uuid4()), "I live in Leeds"
    if forgotten:
        record.keep_message(said)
        forget(talk.scope, memory_ids=[record.said_id])
    capability = MemoryCapability(talk.scope, thread="t", turn_id=record.turn_id)
    agent = Agent(ScriptedProvider("Leeds, I see."), capabilities=[capability])
    list(agent.proceed([e.UserMessageEvent(text=said), e.ContextEvent()]))
    assert talk.contents("episode") == ([] if forgotten else [said, "Leeds, I see."])


def test_a_recovered_turn_that_calls_no_model_is_kept(talk):
    class Closed(Capability):
        def pre_model(self, turn, request):
            return Halt("We are closed.")

    capability = MemoryCapability(talk.scope, thread="t", turn_id=uuid4())
    agent = Agent(ScriptedProvider(), capabilities=[capability, Closed()])
    list(agent.proceed([e.UserMessageEvent(text="I live in Leeds"), e.ContextEvent()]))
    assert talk.contents("episode") == ["I live in Leeds", "We are closed."]


def test_just_in_time_attaches_nothing_and_its_results_can_be_forgotten(talk, model, oat, settings):
    settings.SYMFONIC_RECALL = "just-in-time"
    run = talk.say(QUESTION, call("hydrate_context", query=QUESTION), "The usual.")
    assert (model.attached, "Ana prefers oat milk" in model.prompt) == ([], True)
    assert "oat milk" not in talk.stored(run)
    assert [each.node_id for each in talk.events(run, "activation")] == [str(oat.pk)]
    forget(talk.scope, memory_ids=[oat.pk])
    talk.say("thanks", after=run)
    assert "oat milk" not in model.prompt
    assert "The usual." not in talk.contents("episode")


def test_the_just_in_time_prompt_is_at_most_230_tokens(scope, settings, model):
    settings.SYMFONIC_RECALL = "just-in-time"
    # The assistant with memory alone: its documents and its researcher bring their own lines.
    bare = {"capabilities": lambda scope: (), "children": lambda scope: ()}
    assistant = replace(domains.get_domain("assistant"), **bare)
    agent = assistant.agent(scope, conversation_id=uuid4(), run_id=uuid4())
    # Tokenizers differ. This counts each mark, and each seven letters of a word.
    assert len(re.findall(r"[^\W_]{1,7}|\S", agent.system)) <= 230


@pytest.mark.parametrize(
    ("mode", "reply", "expected"),
    [
        ("extractive", None, "So far the person said: The party is for 40. / It is on a boat."),
        ("model", '{"summary": "A party for 40, on a boat."}', "A party for 40, on a boat."),
        ("model", "no JSON", "So far the person said: The party is for 40. / It is on a boat."),
    ],
)
def test_a_summary_is_a_note_that_goes_with_its_sources(talk, model, use, mode, reply, expected):
    use(summary=mode, summary_every=2)
    model.scripts["summary"].extend([reply] if reply else [])
    run = talk.say("It is on a boat.", after=talk.say("The party is for 40."))
    talk.say("thanks", after=run)
    assert model.attached == [("note", expected)]
    assert len(model.requests["summary"]) == (mode == "model")
    forget(talk.scope, memory_ids=[talk.memories("episode")[0].pk])
    assert notes_of(talk.scope, thread=str(run.conversation_id)) == []
