"""What a real turn gives the model: a profile, passages that fill a budget, and a search tool."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from agents.providers.scripted import call
from memory.store.deletion import forget
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tests.agents.memory.talk import Talk
from tests.memory.recall.helpers import write

START = datetime(2025, 3, 1, 12, tzinfo=UTC)
PADDING = " ".join(f"Shelf {n} was dusted and its labels were checked." for n in range(100))


def tell(scope, *messages, speaker="user"):
    """Each in a conversation of its own, a day apart."""
    drafts = (
        Episode(text, speaker=speaker, thread=f"{speaker}-{n}", occurred_at=START + timedelta(n))
        for n, text in enumerate(messages)
    )
    return write(scope, *drafts)


def marathons(count):
    return [f"I ran marathon number {n} and finished in good spirits." for n in range(count)]


def sent(model):
    return model.requests["turn"][-1].messages[-1].for_model()


def tool_result(model):
    return model.requests["turn"][-1].messages[-1].content


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        ("I am allergic to peanuts.", "Suggest a snack"),
        ("I'm pregnant.", "Is ibuprofen safe?"),
        ("I use a wheelchair.", "Plan a day out"),
    ],
)
def test_what_is_vital_is_there_for_an_indirect_question_among_much_else(talk, model, told, asked):
    tell(
        talk.scope, told, *(f"Snack stand {n} on the day out sells safe food." for n in range(200))
    )
    talk.say(asked)
    assert ("profile", f"[2025-03-01] {told}") in model.attached
    assert 1300 < len(sent(model).encode()) / 4 < 1600


def test_a_fact_at_the_end_of_a_long_message_is_quoted_and_replayed_the_same(talk, model):
    [message] = tell(talk.scope, f"{PADDING} The spare key is under the blue flowerpot.")
    run = talk.say("Where is the spare key?")
    [(_, quote)] = model.attached
    assert re.fullmatch(r"\[2025-03-01\] … Shelf .{20,500} under the blue flowerpot\.", quote)
    first = sent(model)
    talk.say("thanks", after=run)
    assert model.requests["turn"][-1].messages[0].for_model() == first
    assert "flowerpot" not in talk.stored(run)
    forget(talk.scope, memory_ids=[message.pk])
    talk.say("thanks", after=run)
    assert "flowerpot" not in model.prompt


@pytest.mark.parametrize(("count", "is_cut"), [(15, False), (130, True)])
def test_a_list_is_whole_or_says_that_it_is_cut(talk, model, count, is_cut):
    tell(talk.scope, *marathons(count))
    talk.say("How many marathons have I run?")
    assert (sent(model).count("I ran marathon") < count) == is_cut
    assert ("This list is cut" in sent(model)) == is_cut


def test_the_search_tool_pages_through_every_match(talk, model):
    tell(talk.scope, *marathons(45), "The boiler was serviced.")
    seen = []
    for page in (1, 2, 3):
        talk.say("hello", call("search_memory", query="marathons I ran", page=page), "Hi.")
        seen += re.findall(r"marathon number (\d+)", tool_result(model))
        assert " of 45." in tool_result(model)
        assert (f"page {page + 1}" in tool_result(model)) == (page < 3)
    assert sorted(map(int, seen)) == list(range(45))


@pytest.mark.parametrize(
    ("query", "speaker", "count"),
    [("", "user", 210), ("marathons I ran", "user", 210), ("marathon", "assistant", 150)],
)
def test_the_search_tool_says_when_its_total_is_capped(talk, model, query, speaker, count):
    tell(talk.scope, *marathons(count), speaker=speaker)
    talk.say("hello", call("search_memory", query=query), "Hi.")
    assert re.match(r"Results 1 to 20 of \d+ or more\.", tool_result(model))
    talk.say("hello", call("search_memory", query=query, page=11), "Hi.")
    assert re.match(r"There are \d+ or more results, but no more can", tool_result(model))


def test_the_search_tool_gives_an_exact_total_for_few_matches_among_many(talk, model):
    tell(talk.scope, *marathons(8), *(f"Shelf {n} was dusted." for n in range(210)))
    talk.say("hello", call("search_memory", query="marathons I ran"), "Hi.")
    assert tool_result(model).startswith("Results 1 to 8 of 8. ")


@pytest.mark.parametrize("query", ["", "marathon"])
def test_the_search_tool_keeps_to_whole_days(talk, model, query):
    tell(talk.scope, *marathons(10))
    search = call("search_memory", query=query, since="2025-03-03", until="2025-03-04")
    talk.say("hello", search, "Hi.")
    assert sorted(re.findall(r"number (\d+)", tool_result(model))) == ["2", "3"]


def test_the_search_tool_finds_nothing_of_another_person(talk, teammate, model):
    tell(teammate.scope, *marathons(3))
    for query in ("", "marathon"):
        talk.say("hello", call("search_memory", query=query), "Hi.")
        assert "marathon number" not in tool_result(model)


def test_the_agents_earlier_answer_is_found_when_asked_for_and_fills_no_spare_room(talk, model):
    talk.say("Name a novel for the train.", "I recommend the novel Middlemarch for the train.")
    talk.say("What is the capital of Peru?", "Lima.")
    talk.say("Which novel did you recommend?")
    assert [kind for kind, text in model.attached if "Middlemarch" in text] == ["earlier_answer"]
    talk.say("Suggest a snack")
    assert "earlier_answer" not in dict(model.attached)


def test_last_time_gets_the_matching_answer_and_the_latest_one(talk, model):
    talk.say("Pick a wine for lamb.", "I recommend a Rioja wine.")
    talk.say("The printer is jammed.", "Open its back tray.")
    talk.say("Which wine did you recommend last time?")
    assert [each in sent(model) for each in ("Rioja", "back tray")] == [True, True]


def test_a_call_that_used_a_forgotten_profile_line_is_not_sent_again(talk, model):
    [fact] = write(talk.scope, Fact("Is expecting twins", label="SOUL"))
    run = talk.say("hello", call("product_lookup", product="cheese for twins"), "Try cheddar.")
    forget(talk.scope, memory_ids=[fact.pk])
    talk.say("thanks", after=run)
    assert "twins" not in model.prompt


def test_forgetting_what_only_filled_a_prompt_leaves_the_answer(talk, model):
    [fact] = write(talk.scope, Fact("The cellar floods in March"))
    talk.say("Name a novel for the train.", "Middlemarch.")
    assert "cellar" in model.prompt
    forget(talk.scope, memory_ids=[fact.pk])
    assert "Middlemarch." in talk.contents("episode")


TOLD = [f"My {thing}." for thing in ("van is green", "shop opens at six", "oven is Italian")]
TOLD += ["I am allergic to peanuts.", "I collect old maps."]


def test_a_model_is_given_all_that_is_known_of_the_person(talk, model):
    write(talk.scope, *(Fact(f"Owns bakery number {n}") for n in range(11)))
    tell(talk.scope, *TOLD, "What sold best?")
    talk.say("What do you know about me?")
    assert sent(model).count("Owns bakery") == 11
    assert [sent(model).count(each) for each in (*TOLD, "What sold")] == [1, 1, 1, 1, 1, 0]


def test_a_model_is_given_the_last_conversation_in_order(talk, model):
    talk.say("The van is green.")
    talk.say("Use the big oven.", "Big oven it is.", after=talk.say("Plan a cake.", "Which oven?"))
    talk.say("hello")
    talk.say("Where did we leave off?")
    said = [text.partition("] ")[2] for kind, text in model.attached if kind != "last_conversation"]
    assert said == ["Plan a cake.", "Which oven?", "Use the big oven.", "Big oven it is."]


def test_with_no_model_both_questions_are_answered(scope):
    talk = Talk(scope)
    assert talk.text("What do you know about me?").startswith("Nothing yet.")
    for message in ["Chart sales this month", *TOLD]:
        talk.say(message)
    assert "You said: I collect old maps" in talk.text("Where did we leave off?")
    known = talk.text("What do you know about me?")
    assert [known.count(each.rstrip(".")) for each in TOLD] == [1] * len(TOLD)
    assert "Chart" not in known


def test_with_no_model_a_question_about_oneself_is_no_product_lookup(scope):
    talk = Talk(scope)
    for message in ("I am allergic to peanuts", "My name is Priya and I live in Leeds"):
        talk.say(message)
    assert talk.text("Always answer in metric") == "Noted."
    assert "peanuts" in talk.text("Do I have any allergies?")
    assert "Priya" in talk.text("What is my name?")


def test_with_no_model_remember_closes_the_value_that_it_denies(scope):
    talk = Talk(scope)
    talk.say("remember that our egg supplier is Hilltop")
    talk.say("remember that our egg supplier is Sunnyside, not Hilltop")
    assert talk.contents() == ["our egg supplier is Sunnyside, not Hilltop"]


@pytest.mark.parametrize("same_conversation", [True, False])
def test_with_no_model_a_correction_comes_before_what_it_corrects(scope, same_conversation):
    talk = Talk(scope)
    first = talk.say("Our juice supplier is Tropicana")
    talk.say("We switched to Innocent", after=first if same_conversation else None)
    answer = talk.text("Who is our juice supplier?")
    assert re.search("newest first.*Innocent.*Tropicana", answer, re.S)


def test_with_no_model_another_supplier_is_no_answer(scope):
    talk = Talk(scope)
    talk.say("Our milk supplier is Arla")
    talk.say("Our coffee supplier is Lavazza")
    talk.say("We switched to Illy")
    answer = talk.text("Who is our milk supplier?")
    assert [name in answer for name in ("Arla", "Lavazza", "Illy")] == [True, False, False]
