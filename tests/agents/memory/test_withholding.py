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
from memory.profile import profile_of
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


def profile(talk):
    return {entry.text for entry in profile_of(talk.scope).entries}


@pytest.mark.parametrize("edited", [False, True])
def test_a_shared_fact_takes_nothing_that_a_teammate_said_of_themselves(talk, teammate, edited):
    teammate.say("I am vegan.", finds=found(fact("The person is vegan", "I am vegan")))
    before = profile(teammate)
    shared = write_memory(talk.scope, Fact("We are vegan", shared=True)).memory
    if edited:
        edit_memory(talk.scope, memory_id=shared.pk, content="We are vegetarian")
    else:
        forget(talk.scope, memory_ids=[shared.pk])
    assert "The person is vegan" in teammate.contents()
    assert "I am vegan." in teammate.contents("episode")
    assert profile(teammate) == before != set()


def test_a_shared_fact_takes_no_private_fact_of_a_teammate(talk, teammate):
    teammate.say(TEA, finds=found(fact(TEA)))
    write_memory(talk.scope, Fact(TEA, shared=True))
    forget_facts(talk)
    assert teammate.contents() == [TEA]


@pytest.mark.parametrize("importance", [5, 10])
@pytest.mark.parametrize("joint", [". My", " and my"])
def test_the_other_facts_of_a_message_outlive_its_forgotten_part(talk, joint, importance):
    allergy, locker = "I am allergic to peanuts", "my locker is number 42"
    learned = found(fact(allergy, importance=importance))
    talk.say(f"{allergy}{joint} locker is number 42.", finds=learned)
    talk.answer(talk.say(f"Forget that {locker}", call("forget", about=locker)), approved=True)
    assert (talk.contents(), profile(talk)) == ([allergy], {allergy})
    assert "42" not in str(talk.contents("episode"))


def test_a_message_that_is_forgotten_in_part_takes_the_facts_of_that_part(talk):
    facts = found(fact("Mia is vegan"), fact("The locker is 42", "My locker is number 42"))
    talk.say("Mia is vegan. My locker is number 42.", finds=facts)
    forget(talk.scope, memory_ids=[talk.memories("episode")[0].pk], about="my locker number")
    assert (talk.contents(), talk.contents("episode")) == (["Mia is vegan"], [])


def test_a_request_to_forget_spares_the_same_words_about_someone_else(offline):
    son = "My son Tom is allergic to peanuts."
    offline.say(son)
    offline.say("I am allergic to peanuts. My daughter is allergic to peanuts.")
    offline.answer(offline.say("Forget that I am allergic to peanuts"), approved=True)
    assert profile(offline) == {son, "My daughter is allergic to peanuts."}
    assert son in offline.contents("episode")


@pytest.mark.parametrize("moved_first", [False, True])
@pytest.mark.parametrize("by_line", [False, True])
def test_the_rest_of_a_message_is_superseded_with_its_facts(talk, by_line, moved_first):
    said = "I live in Leeds. I love jazz."
    talk.say(said, finds=found(fact("I live in Leeds")))
    [leeds], message = talk.memories(), talk.memories("episode")[0]
    york = Fact("I live in York", supersedes=leeds.pk)
    if moved_first:
        write_memory(talk.scope, york)
    if by_line:
        correct_message(talk.scope, memory_id=message.pk, content="", span=(17, len(said)))
    else:
        forget(talk.scope, memory_ids=[message.pk], about="I love jazz")
    if not moved_first:
        assert profile(talk) == {"I live in Leeds"}
        write_memory(talk.scope, york)
    assert "Leeds" not in f"{profile(talk)} {talk.contents('episode')}"


def test_deleting_the_rest_of_a_message_takes_its_facts(talk):
    talk.say("I live in Leeds. I love jazz.", finds=found(fact("I live in Leeds")))
    correct_message(talk.scope, memory_id=talk.memories("episode")[0].pk, content="", span=(17, 29))
    forget(talk.scope, memory_ids=[talk.memories("episode")[0].pk])
    assert talk.contents() == []


def test_a_sentence_that_is_spared_is_spared_whole(offline):
    both = "My son Tom and I are allergic to peanuts."
    offline.say(f"{both} My locker is number 42.")
    offline.answer(offline.say("Forget that my locker is number 42"), approved=True)
    assert offline.contents("episode") == [both]
