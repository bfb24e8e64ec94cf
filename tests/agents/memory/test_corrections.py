"""What is kept and what is retired when a model reads a message badly."""

import json

import pytest

from agents.providers.scripted import call
from agents.runs.summary import summarise_run
from memory.extraction.findings import Findings, is_garbled
from memory.extraction.supersession import MAX_QUESTIONS
from memory.store.facts import Fact, versions_of
from memory.store.writes import write_memories, write_memory
from tests.agents.memory.talk import Talk, fact, found

STILL_TRUE, UNTRUE = (json.dumps({"relation": each}) for each in ("adds", "replaces"))
DIFFERENT_SIGNS = [
    ("The fridge is kept at 3 degrees", "The fridge is kept at -3 degrees"),
    ("The dose is 3.5 ml", "The dose is 35 ml"),
    ("The reorder level is <5", "The reorder level is >5"),
    ("Delivery costs £5", "Delivery costs $5"),
    ("My blood type is A+", "My blood type is A-"),
]


def tell(talk, content, *answers, said=None, **fields):
    """One message with one fact. Gives the follow-up questions that the model was asked."""
    before = len(talk.model.requests["extraction"])
    talk.model.scripts["extraction"].extend([found(fact(content, said, **fields)), *answers])
    talk.say(said or content)
    asked = talk.model.requests["extraction"][before + 1 :]
    return [json.loads(each.messages[0].text) for each in asked]


@pytest.mark.parametrize(("old", "new"), DIFFERENT_SIGNS)
def test_another_sign_is_a_new_value(talk, old, new):
    assert tell(talk, old, key="level") == tell(talk, new, key="level") == []
    [current] = talk.memories()
    assert [each.content for each in versions_of(talk.scope, current)] == [old, new]


def test_names_that_differ_in_a_symbol_are_two_facts_and_two_entities(talk):
    said = "I teach C++ and C#"
    facts = [fact(f"I teach {x}", said, names=[x], key="subject") for x in ("C++", "C#")]
    talk.say(said, finds=found(*facts, fact("i teach  c#!", said)))
    assert talk.contents() == ["I teach C++", "I teach C#"]
    assert talk.contents("entity") == ["C++", "C#"]


@pytest.mark.parametrize(
    ("said", "written"),
    [*DIFFERENT_SIGNS, DIFFERENT_SIGNS[0][::-1], ("I teach C++", "I teach C#")],
)
def test_remembering_another_sign_than_was_said_needs_approval(talk, said, written):
    run = talk.say(f"Remember: {said}", [call("remember", fact=x) for x in (said, written)])
    assert summarise_run(run)["pause"]["changes"][0]["after"] == written
    assert talk.contents() == [said]


@pytest.mark.parametrize("mode", ["inline", "background"])
def test_facts_in_a_code_fence_are_learned(talk, settings, mode):
    fenced = f"```json\n{found(fact('Mia is vegan'))}\n```"
    if mode == "inline":
        settings.SYMFONIC_EXTRACTION = mode
        talk.say("Mia is vegan", f"Noted. <MEMORY_EXTRACT>{fenced}</MEMORY_EXTRACT>")
    else:
        talk.say("Mia is vegan", finds=f"<think>One fact.</think>Here it is:\n{fenced}")
    assert talk.contents() == ["Mia is vegan"]


def test_loops_and_fragments_are_dropped_and_the_rest_is_kept(talk):
    garbled = [
        "Mia is " + "vegan " * 25,
        "Mia, the sister who lives in Leeds, is vegan and is vegan and is vegan and is vegan and",
        "Mia is vegan " + "素食" * 12,
        'Mia is vegan", "quote": "Mia is',
        'Mia is vegan"}]}',
        "Mia is vegan}, {",
        "{'content': 'Mia is vegan'}",
        "Mia is vegan</think>",
    ]
    facts = [fact(each, "Mia is vegan") for each in (*garbled, "Mia is vegan")]
    talk.say("Mia is vegan", finds=found(*facts))
    assert talk.contents() == ["Mia is vegan"]


@pytest.mark.parametrize(
    "content",
    [
        'The till\'s settings are {"port": 80}',
        "The shop is in Walla Walla, and is very very very small",
        "The loan is 1000000000 yen, or 1 000 000 000 000 sen",
        'Ana calls the van "Bertha" [sic]',
    ],
)
def test_what_the_person_wrote_is_not_garbled(content):
    assert not is_garbled(content, content)


@pytest.mark.parametrize("claim", [{"supersedes": "f1"}, {"key": "harlow"}])
@pytest.mark.parametrize("new", ["Harlow has a red lorry", "Harlow supplies cheese"])
def test_a_false_claim_retires_nothing(talk, claim, new):
    tell(talk, "Harlow supplies eggs", key="harlow")
    tell(talk, new, STILL_TRUE, **claim)
    assert talk.contents() == ["Harlow supplies eggs", new]


def test_a_key_is_checked_against_a_fact_that_the_model_was_not_shown(talk, monkeypatch):
    monkeypatch.setattr("memory.extraction.extractor.MAX_KNOWN_FACTS", 1)
    write_memories(talk.scope, [Fact("Ana is vegan", key="info"), Fact("Harlow has a van")])
    tell(talk, "Harlow has a red lorry", key="info")
    assert talk.contents() == ["Ana is vegan", "Harlow has a van", "Harlow has a red lorry"]


def test_a_plain_correction_needs_no_key_no_claim_and_no_question(talk):
    tell(talk, "The person lives in Leeds", said="I live in Leeds", label="SOUL")
    assert tell(talk, "The person lives in York", said="Actually, I live in York") == []
    assert [(each.content, each.label) for each in talk.memories()] == [
        ("The person lives in York", "SOUL")
    ]
    assert "I live in Leeds" not in talk.contents("episode")


@pytest.mark.parametrize(("answer", "kept"), [(UNTRUE, 1), (STILL_TRUE, 2), ("no JSON", 2)])
def test_an_unclear_correction_is_put_to_the_model(talk, answer, kept):
    old, new = "Our juice supplier is Tropicana", "We switched to Innocent"
    assert tell(talk, old) == []
    assert tell(talk, new, answer) == [{"earlier": old, "message": new, "later": new}]
    assert talk.contents() == [old, new][-kept:]


def test_a_change_with_nothing_known_costs_no_question_and_with_much_known_a_few(talk):
    assert tell(talk, "We switched the juice to Innocent") == []
    write_memories(talk.scope, [Fact(f"Shelf {n} holds juice") for n in range(8)])
    asked = tell(talk, "We moved the juice to the fridge", *[STILL_TRUE] * 9)
    assert (len(asked), len(talk.memories())) == (MAX_QUESTIONS, 10)


def test_a_correction_retires_every_wording_and_is_not_undone_by_an_echo(talk):
    olds = ["Our milk supplier is Arla", "The milk supplier is Arla"]
    write_memories(talk.scope, [Fact(each) for each in olds])
    said = "Our milk supplier is now Muller"
    talk.say(said, finds=found(fact(said), fact(olds[0], said)))
    assert talk.contents() == [said]


def test_a_shared_correction_closes_a_private_fact(talk, teammate):
    tell(talk, "Our milk supplier is Arla")
    tell(talk, "Our milk supplier is Muller", label="SUPPLIER")
    assert talk.contents() == teammate.contents() == ["Our milk supplier is Muller"]


def test_an_earlier_value_takes_its_place_in_the_past(talk):
    tell(talk, "The rent is £600")
    tell(talk, "The rent is £500", said="In 2019 the rent was £500", since="2019-01-01")
    [current] = talk.memories()
    versions = [each.content for each in versions_of(talk.scope, current)]
    assert (current.content, versions) == (
        "The rent is £600",
        ["The rent is £500", current.content],
    )


def test_remember_supersedes_an_older_value_with_no_model(scope):
    offline = Talk(scope)
    write_memory(scope, Fact("We close at 4pm on Sundays", shared=True))
    facts = ["we close at 5pm on Sundays", "Harlow supplies eggs", "Harlow supplies cheese"]
    for each in (*facts, "we close at 6pm on Sundays"):
        offline.say(f"remember that {each}")
    assert offline.contents() == [
        "We close at 4pm on Sundays",
        *facts[1:],
        "we close at 6pm on Sundays",
    ]


def test_extraction_settles_what_remember_left_unclear(talk, model):
    tell(talk, "Arla brings our milk")
    new = "Muller brings our milk now"
    model.scripts["extraction"].extend([found(fact(new, label="SOUL", importance=9)), UNTRUE])
    talk.say(f"Remember that {new}", call("remember", fact=new))
    [kept] = talk.memories()
    assert (kept.content, kept.label, kept.importance) == (new, "SOUL", 9)


def test_the_schema_makes_a_model_give_a_label_and_an_importance():
    required = Findings.model_json_schema()["$defs"]["FoundFact"]["required"]
    assert required == ["content", "quote", "label", "importance"]
