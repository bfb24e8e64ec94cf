from dataclasses import dataclass
from uuid import uuid4

import pytest

from memory.models import Kind, Memory, Origin
from memory.prompt_text import prompt_texts
from memory.skills import Skill, approve_skill
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.entities import Entity
from memory.store.episodes import ASSISTANT, Episode
from memory.store.facts import Fact
from memory.store.links import MENTIONS, link_memories
from memory.store.notes import Note
from tenants.errors import NotFound
from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped
from tests.memory.test_facts import JUNE, MARCH, held, write


@dataclass(frozen=True)
class Summary(Note):
    kind = Kind.SUMMARY


def answer(scope, content, source):
    return write(scope, Episode(content, speaker=ASSISTANT, sources=[source.pk]))


def extracted(content, *sources):
    return Fact(content, origin=Origin.EXTRACTED, sources=[source.pk for source in sources])


def test_a_forgotten_fact_takes_its_episodes_echoes_and_entities_out_of_recall(scope):
    turn = uuid4()
    said = write(scope, Episode("My sister Mia is vegan", run_id=turn))
    write(scope, Episode("Mia is vegan, noted.", run_id=turn, speaker=ASSISTANT))
    fact = write(scope, extracted("Mia is vegan", said))
    mia = write(scope, Entity("Mia", origin=Origin.EXTRACTED))
    link_memories(scope, source_id=fact.pk, target_id=mia.pk, relation=MENTIONS)
    write(scope, Episode("Cook lentils for Mia.", speaker=ASSISTANT, sources=[fact.pk]))
    write(scope, Episode("The shop opens at nine"))
    forget(scope, memory_ids=[fact.pk])
    assert held(scope) == ["The shop opens at nine"]
    assert prompt_texts(scope, [str(said.pk), str(fact.pk)]) == {}


def test_a_forgotten_episode_takes_only_what_came_from_it_alone(scope):
    first, second = write(scope, Episode("One")), write(scope, Episode("Two"))
    write(scope, extracted("From one", first))
    write(scope, extracted("From both", first, second))
    assert forget(scope, memory_ids=[first.pk]) == 2
    assert held(scope) == ["From both", "Two"]
    with pytest.raises(NotFound):
        write(scope, extracted("Late extraction", first))


def test_forgetting_a_version_does_not_revive_the_one_before(scope):
    write(scope, Fact("Arla", key="milk", valid_from=MARCH))
    forget(scope, memory_ids=[write(scope, Fact("Muller", key="milk", valid_from=JUNE)).pk])
    assert (held(scope), held(scope, MARCH)) == ([], ["Arla"])


def test_forgetting_an_edited_fact_takes_its_earlier_wordings(scope):
    fact = write(scope, Fact("Mia is vgean"))
    for wording in ("Mia is vegen", "Mia is vegan"):
        fact = edit_memory(scope, memory_id=fact.pk, content=wording)
    forget(scope, memory_ids=[fact.pk])
    with scoped(scope):
        assert not Memory.objects.exists()


def test_another_persons_memory_stops_the_whole_request(scope):
    theirs = write(Scope(scope.tenant_id, get_or_create_person(scope, "ben").pk), Fact("Theirs"))
    with pytest.raises(NotFound):
        forget(scope, memory_ids=[write(scope, Fact("Mine")).pk, theirs.pk])
    assert held(scope) == ["Mine"]


def test_forgetting_follows_answers_and_summaries_that_repeat_each_other(scope):
    fact, other = write(scope, Fact("Mia is vegan")), write(scope, Episode("We open at nine"))
    second = answer(scope, "Still vegan", answer(scope, "She is vegan", fact))
    sources = [second.pk, other.pk]
    summary = write(scope, Summary("Vegan; nine", origin=Origin.DERIVED, sources=sources))
    edit_memory(scope, memory_id=summary.pk, importance=9)
    answer(scope, "Vegan, as I said", summary)
    forget(scope, memory_ids=[fact.pk])
    assert held(scope) == ["We open at nine"]


def test_an_answer_that_repeats_an_outdated_answer_is_outdated(scope):
    arla = write(scope, Fact("Arla", key="milk", valid_from=MARCH))
    answer(scope, "Still Arla", answer(scope, "It is Arla", arla))
    write(scope, Fact("Muller", key="milk"))
    assert held(scope) == ["Muller"]


@pytest.mark.parametrize("approved", [False, True])
def test_a_shared_skill_goes_with_its_last_evidence_unless_it_was_reviewed(scope, approved):
    said = write(scope, Episode("What is low?"))
    skill = write(
        scope, Skill("Check stock", shared=True, origin=Origin.DERIVED, sources=[said.pk])
    )
    if approved:
        approve_skill(scope, memory_id=skill.pk)
    forget(scope, memory_ids=[said.pk])
    with scoped(scope):
        assert Memory.objects.exists() == approved


def test_an_earlier_value_stands_for_the_current_one_unless_that_is_kept(scope):
    arla = write(scope, Fact("Arla", key="milk", valid_from=MARCH))
    write(scope, Fact("Muller", key="milk", valid_from=JUNE))
    assert edit_memory(scope, memory_id=arla.pk, importance=9).content == "Muller"
    assert forget(scope, memory_ids=[arla.pk]) == 2
    assert (held(scope), held(scope, MARCH)) == ([], [])

    leeds = write(scope, Fact("Leeds", key="home", valid_from=MARCH))
    write(scope, Fact("York", key="home", valid_from=JUNE))
    forget(scope, memory_ids=[leeds.pk], keep_later=True)
    assert (held(scope), held(scope, MARCH)) == (["York"], [])


def test_two_facts_that_one_message_gave_of_the_same_thing_go_together(scope):
    said = write(scope, Episode("Remember that I am allergic to peanuts, and Mia is not"))
    write(scope, Fact("I am allergic to peanuts", sources=[said.pk]))
    write(scope, extracted("Mia is not allergic to peanuts", said))
    learned = write(scope, extracted("The user is allergic to peanuts", said))
    forget(scope, memory_ids=[learned.pk])
    assert held(scope) == ["Mia is not allergic to peanuts"]


@pytest.mark.parametrize(
    ("fact", "message", "is_twin"),
    [
        ("Our tea supplier is Twinings", "twinings supplies our tea", True),
        ("Our tea supplier is Twinings", "Our tea supplier is Tetley", False),
        ("Our tea supplier is Twinings", "Who is our tea supplier?", False),
        ("Our supplier Harlow sells eggs", "Our supplier Harlow sells cheese", False),
        ("My sister Mia is vegan", "I have a sister, Mia. She is vegan.", True),
        ("Mia is vegan", "Mia rang. Tom is vegan.", False),
        ("I am pregnant", "I'm pregnant and tired", True),
        ("I am vegetarian", "Suggest vegetarian recipes", False),
        ("The driver is Rene", "The driver is René", True),
        ("The fridge is kept at 3 degrees", "The fridge is kept at 5 degrees", False),
        ("I am allergic to peanuts", "My son Tom is allergic to peanuts.", False),
        ("I am allergic to peanuts", "I have a son who is allergic to peanuts", False),
        ("I am allergic to peanuts", "I am not allergic to peanuts", False),
        ("I am allergic to peanuts", "Don't forget I'm allergic to peanuts", True),
        ("I am allergic to peanuts", "Tom is vegan and I am tired and allergic to peanuts", True),
        ("The person is allergic to peanuts", "Severely allergic to peanuts!", True),
        ("Tom is allergic to peanuts", "Tom rang. I am allergic to peanuts.", False),
        ("My son is allergic to Penicillin", "I am allergic to Penicillin", False),
        ("I live in Leeds", "Tom lives in Leeds", False),
        ("I live in Leeds", "I think my parents live in Leeds", False),
        ("I live in Leeds", "We live with my mother in Leeds", True),
        ("I am vegan", "She is vegan", False),
        ("I do not eat meat", "I eat meat", False),
        ("I do not eat meat", "I eat no meat", True),
        ("I like tea", "I like tea but don't like coffee", True),
        ("I like coffee", "I like tea but don't like coffee", False),
        ("My locker is number 42", "I have a locker, number 42", True),
        ("我对花生过敏", "你好。我对花生过敏。", True),
    ],
)
def test_a_message_is_hidden_if_it_says_what_a_forgotten_fact_did(scope, fact, message, is_twin):
    write(scope, Episode(message))
    forget(scope, memory_ids=[write(scope, Fact(fact)).pk])
    assert held(scope) == ([] if is_twin else [message])


def test_a_forgotten_chat_message_takes_its_twin(scope):
    first, _ = (write(scope, Episode("Mia is vegan", speaker="user")) for _ in range(2))
    forget(scope, memory_ids=[first.pk])
    assert held(scope) == []


@pytest.mark.parametrize(
    "facts", [("I teach C++", "I teach C#"), ("Ana pays Bob", "Bob pays Ana"), ("At 3", "At -3")]
)
def test_a_fact_with_the_same_words_and_another_meaning_stays(scope, facts):
    said = write(scope, Episode(", and ".join(facts)))
    first, _ = (write(scope, extracted(each, said)) for each in facts)
    forget(scope, memory_ids=[first.pk])
    assert held(scope) == [facts[1]]
