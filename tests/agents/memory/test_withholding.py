"""What is forgotten or edited away reaches no model again."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from agents import AssistantMessage, domains
from agents.kernel.messages import Native
from agents.providers.scripted import call
from agents.runs.conversations import delete_conversation
from agents.runs.summary import summarise_run
from agents.worker.withholding import WITHHELD
from memory.store.deletion import forget
from memory.store.edits import correct_message, edit_memory
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tests.agents.memory.talk import Talk, fact, found

TEA = "Our tea supplier is Twinings"
QUESTION = "Who is our tea supplier?"


@pytest.fixture
def offline(scope):
    return Talk(scope)


def history(model):
    return [each.text for each in model.requests["turn"][-1].messages[:-1]]


def forget_facts(talk):
    forget(talk.scope, memory_ids=[each.pk for each in talk.memories()])


@pytest.mark.parametrize("twin", [TEA, "We get our tea from Twinings.", f"Hi! {TEA}, by the way"])
def test_a_twin_message_goes_with_a_fact_that_was_not_learned_from_it(offline, twin):
    offline.say(twin)
    offline.say("Our cheese supplier is Cathedral")
    offline.say(f"Remember that {TEA}")
    forget_facts(offline)
    assert "Twinings" not in offline.text(QUESTION) + str(offline.contents("episode"))
    assert "Our cheese supplier is Cathedral" in offline.contents("episode")


def test_only_the_turns_that_hold_it_are_withheld(talk, model):
    first = talk.say("We open at nine", "Nine it is.")
    told = talk.say(f"Remember that {TEA}", call("remember", fact=TEA), "Kept.", after=first)
    native = Native(provider="p", model="m", items=({"thinking": TEA},))
    musing = AssistantMessage(text="Four.", thinking=f"{TEA}, and 2+2=4", native=native)
    talk.say("What is 2+2?", musing, after=first)
    talk.say("Who was that again?", "It was Twinings.", after=first)
    forget_facts(talk)
    talk.say("Hello", "Hello to you.", after=first)
    assert "Twinings" not in model.prompt
    assert history(model) == [
        *("We open at nine", "Nine it is.", WITHHELD, WITHHELD),
        *("What is 2+2?", "Four.", "Who was that again?", WITHHELD),
    ]
    assert TEA in talk.stored(told)

    before = model.requests["turn"][-1].messages
    talk.say("Goodbye", after=first)
    assert model.requests["turn"][-1].messages[: len(before)] == before
    assert history(model)[-1] == "Hello to you."
    assert "Hello to you." in talk.contents("episode")


def test_an_answer_that_one_forgetting_spared_is_withheld_by_the_next(talk, model):
    first = talk.say(TEA, finds=found(fact(TEA)))
    talk.say("Mia is vegan", after=first, finds=found(fact("Mia is vegan")))
    talk.say("Who eats what?", "Mia is vegan.", after=first)
    for each, left in zip(talk.memories(), ("Mia is vegan.", WITHHELD), strict=True):
        forget(talk.scope, memory_ids=[each.pk])
        talk.say("Hello", after=first)
        assert history(model)[5] == left


def test_a_deleted_message_is_withheld(talk, model):
    first = talk.say(TEA, "Twinings, good.")
    forget(talk.scope, memory_ids=[talk.memories("episode")[0].pk])
    talk.say("Hello", after=first)
    assert history(model) == [WITHHELD, WITHHELD]


def test_a_teammates_conversation_loses_a_shared_fact(talk, teammate, model):
    write_memory(talk.scope, Fact(TEA, shared=True))
    first = teammate.say(QUESTION, "The usual firm.")
    teammate.say(f"So {TEA.lower()}", after=first)
    forget_facts(talk)
    teammate.say("Hello", after=first)
    assert history(model) == [QUESTION, WITHHELD, WITHHELD, WITHHELD]


def test_a_private_fact_takes_nobody_elses_message(talk, teammate):
    teammate.say(TEA)
    talk.say(TEA, finds=found(fact(TEA)))
    forget_facts(talk)
    assert teammate.contents("episode") == [TEA, "Noted."]


def test_the_reply_to_an_approved_forgetting_is_made_without_it(talk, model):
    first = talk.say(TEA, "Twinings, good.", finds=found(fact(TEA)))
    asked = talk.say(f"Please forget that {TEA}", call("forget", about=TEA), after=first)
    model.scripts["turn"].append("It is gone.")
    assert summarise_run(talk.answer(asked, approved=True))["text"] == "It is gone."
    assert "Twinings" not in model.prompt
    talk.say("Hello", after=first)
    assert history(model) == [WITHHELD] * 4


def test_a_request_that_asks_for_more_is_still_there_to_be_answered(talk, model):
    talk.say(TEA, finds=found(fact(TEA)))
    request = f"Forget that {TEA}, and tell me a joke about bread"
    talk.answer(talk.say(request, call("forget", about=TEA)), approved=True)
    assert history(model)[0] == request


def test_a_summary_made_before_the_forgetting_is_withheld(talk, model, use_domain):
    short = {"max_turns": 2, "keep_turns": 0}
    use_domain(replace(domains.get_domain("store"), history=short, memory={"summary": "model"}))
    first = talk.say(TEA, finds=found(fact(TEA)))
    model.scripts["summary"].extend([f'{{"summary": "{TEA}."}}'] * 2)
    for _ in range(4):
        talk.say("Fine", after=first)
    assert "Twinings" in model.requests["turn"][-1].messages[0].context[0].text
    forget_facts(talk)
    for purpose in model.requests.values():
        purpose.clear()
    model.scripts["summary"].clear()
    model.scripts["summary"].append('{"summary": "All was fine."}')
    for _ in range(3):
        talk.say("The tea supplier came", after=first)
    assert "Twinings" not in str(model.requests)
    assert model.requests["turn"][-1].messages[0].context[0].text == "All was fine."


def test_an_edit_takes_the_old_wording_from_recall_and_from_replays(talk, model):
    noon = "Deliveries come at noon"
    told = talk.say(f"{noon}, and Mia is vegan", finds=found(fact(noon), fact("Mia is vegan")))
    talk.say(f"As you know, {noon.lower()}")
    asked = talk.say("When do deliveries come?", "At noon.")
    edit_memory(talk.scope, memory_id=talk.memories()[0].pk, content="Deliveries come at 10am")
    assert talk.contents() == ["Mia is vegan", "Deliveries come at 10am"]
    for after in (None, told, asked):
        talk.say("When do deliveries come?", after=after)
        assert ("noon" in model.prompt, "10am" in model.prompt) == (False, True)


def test_a_question_about_the_past_does_not_bring_an_edited_wording(talk, model):
    old = Fact("Deliveries come at noon", valid_from=timezone.now() - timedelta(9))
    first = write_memory(talk.scope, old).memory
    edit_memory(talk.scope, memory_id=first.pk, content="Deliveries come at 10am")
    talk.say("When did deliveries come yesterday?")
    assert "noon" not in model.prompt


def test_a_corrected_message_becomes_a_fact_and_takes_only_its_wrong_facts(talk, model):
    facts = found(fact(TEA), fact("Mia is vegan"))
    first = talk.say(f"{TEA}. Mia is vegan.", finds=facts)
    talk.say(TEA)
    talk.say("Mia is vegan, you know")
    right = "Our tea supplier is Tetley. Mia is vegan."
    correct_message(talk.scope, memory_id=talk.memories("episode")[0].pk, content=right)
    assert talk.contents() == ["Mia is vegan", right]
    assert "Mia is vegan, you know" in talk.contents("episode")
    talk.say(QUESTION, after=first)
    assert ("Twinings" in model.prompt, "Tetley" in model.prompt) == (False, True)


def test_deleting_a_conversation_takes_what_it_alone_asked_to_remember(talk):
    write_memory(talk.scope, Fact("We open at nine"))
    said = [TEA, "We open at nine", "Mia is vegan", "We close at five"]
    calls = [call("remember", fact=each) for each in said[:3]]
    calls.append(call("remember", fact=said[3], fact_label="STORE"))
    first = talk.say(f"Remember that {'. '.join(said)}", calls)
    calls = [call("forget", about="the moon"), call("remember", fact="Tom lives in Leeds")]
    talk.say("Forget the moon, and remember that Tom lives in Leeds", calls, after=first)
    second = talk.say("Remember that Mia is vegan", call("remember", fact="Mia is vegan"))
    assert len(talk.contents()) == 5
    delete_conversation(talk.scope, conversation_id=first.conversation_id)
    assert talk.contents() == said[1:]
    delete_conversation(talk.scope, conversation_id=second.conversation_id)
    assert talk.contents() == ["We open at nine", "We close at five"]


@pytest.mark.parametrize(
    ("known", "about", "offered"),
    [
        ("Our cheese supplier is Cathedral", "our tea supplier is Twinings", False),
        ("Our coffee supplier is Lavazza", "our tea supplier", False),
        ("Our main tea supplier is Tetley", "our main tea supplier is twinings", False),
        ("I am allergic to peanuts", "I am allergic to shellfish", False),
        ("My sister Mia is vegan", "my brother is vegan", False),
        ("We close early on Wednesdays", "we open late on fridays", False),
        ("The float is 150 pounds in the till", "the float is 200 pounds in the till", False),
        (TEA, "we buy our tea from Twinings", True),
        ("We close early on Wednesdays", "we shut early midweek", True),
        ("I am allergic to peanuts", "I can't eat nuts", True),
        ("I am pregnant", "I'm expecting a baby", True),
        ("My puppy is called Rex", "my dog's name", True),
        ("I live in Leeds", "where I live", True),
    ],
)
def test_a_paraphrase_is_offered_for_forgetting_and_a_neighbour_is_not(talk, known, about, offered):
    write_memory(talk.scope, Fact(known))
    run = talk.say(f"Forget {about}", call("forget", about=about))
    if offered:
        assert known in summarise_run(run)["pause"]["changes"][0]["before"]
    else:
        assert talk.events(run, "tool_result")[0].result.startswith("I remember nothing like that")


def test_a_fact_that_is_edited_while_its_forgetting_waits_still_goes(offline):
    tea = write_memory(offline.scope, Fact(TEA)).memory
    asked = offline.say(f"Forget that {TEA}")
    edit_memory(offline.scope, memory_id=tea.pk, content=f"{TEA} Ltd")
    offline.answer(asked, approved=True)
    assert offline.contents() == []


@pytest.mark.parametrize("remembered", [False, True])
def test_what_else_a_message_says_of_the_person_outlives_its_forgotten_part(offline, remembered):
    offline.say("I am allergic to peanuts. I am allergic to shellfish. The van is late.")
    if remembered:
        offline.say("Remember that I am allergic to peanuts")
        forget_facts(offline)
    else:
        offline.answer(offline.say("Forget that I am allergic to peanuts"), approved=True)
    assert offline.contents("episode") == ["I am allergic to shellfish."]
